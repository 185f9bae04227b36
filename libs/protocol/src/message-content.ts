import type { Artifact, Message } from '@a2a-js/sdk';
import { A2atError } from './errors.js';
import { declaredName, withStandardKeys, withStandardNames, type DeclaredExtension } from './extensions.js';
import type { JsonObject } from './json.js';
import { contentPart, fromSdkParts, textOf, type ContentPart, type PartInput } from './parts.js';
import { snapshot } from './snapshot.js';

/** What `MessageContent.of` takes. */
export interface MessageContentInit {
  /** Each has one of `text`, `data`, `url` and `raw`, or is a part of `@a2a-js/sdk`. */
  readonly parts: readonly PartInput[];
  /** The message's metadata. An extension's content goes under its URI. */
  readonly metadata?: object;
  /** The URIs of the extensions that the message activates. They are sent in the `A2A-Extensions` header too. */
  readonly extensions?: Iterable<string>;
}

/** What `MessageContent.file` says of a file. */
export interface FileOptions {
  /** The file's name. */
  readonly filename?: string;
  /** Such as `application/pdf`. */
  readonly mediaType?: string;
}

// A URI also travels in the comma-separated A2A-Extensions header.
const EXTENSION_URI = /^[\x21-\x2b\x2d-\x7e]+$/;

/** What a message says, without ids, role or headers. Immutable, and the same after a trip through JSON and `of`. */
export class MessageContent {
  private constructor(
    /** The message's text, data and files, in order. */
    readonly parts: readonly ContentPart[],
    /** The message's metadata. An extension's content is under its URI. */
    readonly metadata: JsonObject,
    /** The URIs of the extensions that the message activates. */
    readonly extensions: readonly string[],
  ) {
    Object.freeze(this);
  }

  /** A message of one text part. */
  static text(text: string): MessageContent {
    return MessageContent.of({ parts: [{ text }] });
  }

  /** A message of one data part, which holds a JSON copy of the value. */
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

  /** A message of any parts, with metadata and extensions. It keeps a copy of them. */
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

/** An output of a remote task. */
export interface ReceivedArtifact {
  /** Unique within its task. */
  readonly artifactId: string;
  /** Empty if the agent gave none. */
  readonly name: string;
  /** Empty if the agent gave none. */
  readonly description: string;
  /** The artifact's text, data and files, in order. */
  readonly parts: readonly ContentPart[];
  /** The artifact's own metadata. */
  readonly metadata: JsonObject;
  /** The URIs of the extensions that it uses. */
  readonly extensions: readonly string[];
}

/** What a peer answered. The message's, the task's and each artifact's metadata stay apart. */
export interface ReceivedMessage {
  /** The message of the task's status, a bare message, or null if there was none. */
  readonly message: MessageContent | null;
  /** The task's own metadata. */
  readonly taskMetadata: JsonObject;
  /** The task's outputs. */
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
