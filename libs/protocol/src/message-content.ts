import type { Artifact, Message } from '@a2a-js/sdk';
import { A2atError } from './errors.js';
import { declaredName, withStandardKeys, withStandardNames, type DeclaredExtension } from './extensions.js';
import type { JsonObject } from './json.js';
import { contentPart, fromSdkParts, textOf, type ContentPart, type PartInput } from './parts.js';
import { snapshot } from './snapshot.js';

export interface MessageContentInit {
  readonly parts: readonly PartInput[];
  readonly metadata?: object;
  /** The URIs of the extensions that the message activates. */
  readonly extensions?: Iterable<string>;
}

export interface FileOptions {
  readonly filename?: string;
  readonly mediaType?: string;
}

// A URI also travels in the comma-separated A2A-Extensions header.
const EXTENSION_URI = /^[\x21-\x2b\x2d-\x7e]+$/;

/** What a message says, without ids, role or headers. Immutable, and the same after a trip through JSON and `of`. */
export class MessageContent {
  private constructor(
    readonly parts: readonly ContentPart[],
    readonly metadata: JsonObject,
    readonly extensions: readonly string[],
  ) {
    Object.freeze(this);
  }

  static text(text: string): MessageContent {
    return MessageContent.of({ parts: [{ text }] });
  }

  static data(data: unknown): MessageContent {
    return MessageContent.of({ parts: [{ data }] });
  }

  /** A file part with these bytes, or one that points to the URL. */
  static file(source: Uint8Array | URL | string, { filename, mediaType }: FileOptions = {}): MessageContent {
    if (ArrayBuffer.isView(source)) {
      const raw = Buffer.from(source.buffer, source.byteOffset, source.byteLength).toString('base64');
      return MessageContent.of({ parts: [{ raw, filename, mediaType }] });
    }
    const url = String(source);
    if (URL.canParse(url)) return MessageContent.of({ parts: [{ url, filename, mediaType }] });
    throw new A2atError('content.invalid_part', 'MessageContent.file takes the bytes of a file, or its URL');
  }

  static of({ parts, metadata = {}, extensions = [] }: MessageContentInit): MessageContent {
    const uris = [...new Set(extensions)];
    const invalid = uris.find((uri) => !EXTENSION_URI.test(uri));
    if (invalid !== undefined) {
      throw new A2atError('content.invalid_extension', `${JSON.stringify(invalid)} is not an extension URI`);
    }
    return new MessageContent(
      Object.freeze(parts.map(contentPart)),
      snapshot<JsonObject>(metadata, 'Message metadata'),
      Object.freeze(uris),
    );
  }

  /** The text parts, one per line. */
  get text(): string {
    return textOf(this.parts);
  }

  /** A copy that also activates the extension. */
  withExtension(uri: string): MessageContent {
    return MessageContent.of({ parts: this.parts, metadata: this.metadata, extensions: [...this.extensions, uri] });
  }
}

export interface ReceivedArtifact {
  readonly artifactId: string;
  readonly name: string;
  readonly description: string;
  readonly parts: readonly ContentPart[];
  readonly metadata: JsonObject;
  readonly extensions: readonly string[];
}

/** What a peer answered. The message's, the task's and each artifact's metadata stay apart. */
export interface ReceivedMessage {
  readonly message: MessageContent | null;
  readonly taskMetadata: JsonObject;
  readonly artifacts: readonly ReceivedArtifact[];
}

/** A peer's message. An entry of `extensions` that is no URI activates nothing, and is left out. */
export function contentOfMessage({ parts, metadata, extensions }: Message): MessageContent {
  return MessageContent.of({
    parts: fromSdkParts(parts),
    metadata: withStandardKeys(metadata),
    extensions: withStandardNames(extensions.filter((uri) => EXTENSION_URI.test(uri))),
  });
}

/** @internal The content, with its extensions under the names by which a card declares them. */
export function asDeclared(content: MessageContent, declared?: readonly DeclaredExtension[]): MessageContent {
  const { parts, metadata, extensions } = content;
  const nameOf = (key: string) => (extensions.includes(key) ? declaredName(key, declared) : key);
  if (extensions.every((uri) => nameOf(uri) === uri)) return content;
  return MessageContent.of({
    parts,
    metadata: Object.fromEntries(Object.entries(metadata).map(([key, value]) => [nameOf(key), value])),
    extensions: extensions.map(nameOf),
  });
}

export function receivedMessage(from: {
  message?: Message;
  taskMetadata?: object;
  artifacts?: readonly Artifact[];
}): ReceivedMessage {
  return Object.freeze({
    message: from.message ? contentOfMessage(from.message) : null,
    taskMetadata: snapshot<JsonObject>(withStandardKeys(from.taskMetadata), 'Task metadata'),
    artifacts: Object.freeze((from.artifacts ?? []).map(receivedArtifact)),
  });
}

function receivedArtifact({ artifactId, name, description, parts, metadata, extensions }: Artifact): ReceivedArtifact {
  return Object.freeze({
    artifactId,
    name,
    description,
    parts: Object.freeze(fromSdkParts(parts)),
    metadata: snapshot<JsonObject>(withStandardKeys(metadata), 'Artifact metadata'),
    extensions: Object.freeze(withStandardNames(extensions)),
  });
}
