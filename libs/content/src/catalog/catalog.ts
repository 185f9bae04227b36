import { fileURLToPath } from 'node:url';
import { readTextFile } from '../../../platform/src/index.js';
import { isRecord, messageOf, parseDocument } from '../../../protocol/src/index.js';
import { A2ATError } from '../errors.js';
import { folded, type Language } from '../language.js';
import type { ContentSettings } from '../settings.js';
import { resourceError, ResourceRoot, type AddressedFile, type AddressedKind } from './resource-root.js';
import { addressOf, NEGOTIATION_EXTENSION } from './template-uri.js';

const BUNDLED_FOLDER = fileURLToPath(new URL('../../resources', import.meta.url));

export interface Scenario {
  readonly scenario_code: string;
  readonly [key: string]: unknown;
}

/** Finds resources in the local and the bundled tree, and reads each file once. */
export class Catalog {
  readonly bundled: ResourceRoot;
  /** The order for negotiation resources and for template queries, whatever the source type. */
  readonly localFirst: readonly ResourceRoot[];
  /** The order for task, notification and authorization resources. */
  readonly bySourceType: readonly ResourceRoot[];
  private readonly texts = new Map<string, string>();

  constructor(private readonly settings: ContentSettings) {
    const { localRoot, prefersLocal, logger } = settings;
    this.bundled = new ResourceRoot(BUNDLED_FOLDER, logger);
    this.localFirst = localRoot ? [new ResourceRoot(localRoot, logger), this.bundled] : [this.bundled];
    this.bySourceType = prefersLocal ? this.localFirst : this.localFirst.toReversed();
  }

  /** The file for a template URI or a scenario code, in any layout. Within a root, the same spelling wins. */
  find(kind: AddressedKind, wanted: string, language: Language, roots: readonly ResourceRoot[]) {
    const { extension, name, version } = addressOf(wanted);
    const fits = ({ address }: AddressedFile) =>
      extension === undefined
        ? address.version === version && address.name.split('/').at(-1) === name && !isNegotiation(address.extension)
        : address.version === version && address.name === name && (address.extension ?? extension) === extension;
    for (const root of roots) {
      const candidates = root.list(kind, language).filter(fits);
      const found = candidates.find(({ path }) => folded(path) === folded(wanted)) ?? candidates[0];
      if (found) return found;
    }
    return undefined;
  }

  /** Every template, less those that an earlier root overrides. */
  templates(language: Language, roots: readonly ResourceRoot[]): AddressedFile[] {
    return roots.flatMap((root, index) =>
      root
        .list('templates', language)
        .filter((file) => !this.find('templates', this.uriOf(file), language, roots.slice(0, index))),
    );
  }

  /** A flat template takes the URI of the bundled one that it replaces, and is otherwise a Task-T. */
  uriOf({ path, address }: AddressedFile): string {
    if (address.extension) return path;
    return this.find('templates', path, 'en-US', [this.bundled])?.path ?? `Task-T/${path}/v1`;
  }

  scenarios(): Scenario[] {
    const file = this.taskFile(`scenarios/${this.settings.language}/scenarios.json`);
    const document = this.document(file);
    const entries: unknown = isRecord(document) ? document.scenarios : document;
    if (!Array.isArray(entries)) throw resourceError(`${file} must hold {"scenarios": [...]}`);
    return entries.map((entry: unknown, index) => {
      const code = isRecord(entry) && typeof entry.scenario_code === 'string' && entry.scenario_code.trim();
      if (!code) throw resourceError(`Scenario ${index + 1} in ${file} has no scenario_code`);
      return { ...entry, scenario_code: code };
    });
  }

  /** The prompts of the negotiation steps are always the bundled ones. */
  prompt(step: string, part: 'system' | 'user'): string {
    const path = `prompts/${step}/${this.settings.language}/${part}.md`;
    return this.text(this.taskFile(path, step.startsWith('negotiation') ? [this.bundled] : undefined)).trim();
  }

  text(file: string): string {
    const text = this.texts.get(file) ?? asResource(() => readTextFile(file));
    this.texts.set(file, text);
    return text;
  }

  document(file: string): unknown {
    return asResource(() => parseDocument(this.text(file), file));
  }

  // Under `classpath`, these files never come from the local root, since the bundled tree has them all.
  private taskFile(path: string, roots = this.bySourceType): string {
    const file = roots.reduce<string | undefined>((found, root) => found ?? root.file(path), undefined);
    if (!file) throw resourceError(`No resource root holds ${path}`);
    return file;
  }
}

const isNegotiation = (extension: string | undefined) => extension === folded(NEGOTIATION_EXTENSION);

export function templateNotFound(uri: string, language: Language): A2ATError {
  return new A2ATError('template_not_found', `No resource root holds a ${language} template for ${uri}`);
}

function asResource<T>(read: () => T): T {
  try {
    return read();
  } catch (cause) {
    throw resourceError(messageOf(cause), cause);
  }
}
