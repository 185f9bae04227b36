import type { GeneratedContent, JsonObject, NegotiationContext } from '../../protocol/src/index.js';
import { isGuideSpelling } from './catalog/template-uri.js';

/** Generated content. `A2atMessages.from(content)` makes a message of it. */
export class MetadataContent implements GeneratedContent {
  constructor(
    /** The template that it was made from. */
    readonly templateUri: string,
    /** The rendered text. */
    readonly promptText: string,
    /** The URI of the A2A-T extension that carries it. */
    readonly extensionUri: string,
    /** The context, where it is a negotiation message. */
    readonly negotiationContext?: NegotiationContext,
  ) {
    Object.freeze(this);
  }

  /** The message metadata, in the dialect that the template URI's spelling picks. */
  buildMetadataContent(): JsonObject {
    const { templateUri, negotiationContext } = this;
    const text = { [this.extensionUri]: this.promptText };
    if (isGuideSpelling(templateUri)) return { ...text, template_uri: templateUri };
    return { ...text, templateUri, ...(negotiationContext && { negotiationContext: { ...negotiationContext } }) };
  }
}
