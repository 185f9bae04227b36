import { readdirSync, realpathSync, statSync } from 'node:fs';
import { join, sep } from 'node:path';
import { log, type A2atLogger } from '../../../platform/src/index.js';
import { messageOf } from '../../../protocol/src/index.js';
import { A2ATError } from '../errors.js';
import { folded, type Language } from '../language.js';
import { addressOf, type TemplateAddress } from './template-uri.js';

const FOLDERS = ['scenarios', 'templates', 'slots', 'prompts', 'negotiation-vocabulary'];
const FILE_NAMES = { templates: 'template.md', slots: 'slot.json' };
/** @limit The depth of folders that is read in a resource tree. */
const MAX_DEPTH = 12;
/** @limit The files and folders of a resource tree. */
const MAX_ENTRIES = 20_000;

export type AddressedKind = keyof typeof FILE_NAMES;

export interface AddressedFile {
  /** Between the kind's folder and the language's, as it is spelled on disk. */
  readonly path: string;
  readonly address: TemplateAddress;
  readonly file: string;
  readonly root: ResourceRoot;
}

/** A resource tree, listed once. Names are looked up in that list and never joined to a path, so none can leave it. */
export class ResourceRoot {
  private listing: Map<string, { segments: string[]; file: string }> | undefined;
  private readonly addressed = new Map<string, AddressedFile[]>();

  constructor(
    private readonly folder: string,
    private readonly logger: A2atLogger,
  ) {}

  file(relativePath: string): string | undefined {
    return this.files.get(folded(relativePath))?.file;
  }

  list(kind: AddressedKind, language: Language): AddressedFile[] {
    const [prefix, suffix] = [`${kind}/`, folded(`/${language}/${FILE_NAMES[kind]}`)];
    const found =
      this.addressed.get(prefix + suffix) ??
      [...this.files]
        .filter(([key, { segments }]) => key.startsWith(prefix) && key.endsWith(suffix) && segments.length > 3)
        .map(([, { segments, file }]) => {
          const path = segments.slice(1, -2).join('/');
          return { path, address: addressOf(path), file, root: this };
        });
    this.addressed.set(prefix + suffix, found);
    return found;
  }

  private get files() {
    try {
      return (this.listing ??= this.walk());
    } catch (cause) {
      throw resourceError(`${this.folder} cannot be listed: ${messageOf(cause)}`, cause);
    }
  }

  private walk() {
    const top = realpathSync(this.folder);
    const files = new Map<string, { segments: string[]; file: string }>();
    const folders: string[][] = [[]];
    let count = 0;
    for (const parent of folders) {
      for (const name of readdirSync(join(top, ...parent)).sort()) {
        if (name.startsWith('.') || (parent.length === 0 && !FOLDERS.includes(folded(name)))) continue;
        if (++count > MAX_ENTRIES) throw new Error(`it holds more than ${MAX_ENTRIES} entries`);
        const segments = [...parent, name];
        const file = join(top, ...segments);
        const stats = statSync(file, { throwIfNoEntry: false });
        if (!stats || !realpathSync(file).startsWith(join(top, sep))) {
          log(this.logger, 'warn', 'CONTENT_RESOURCE', {
            file,
            problem: 'a link that leads out of the root is ignored',
          });
        } else if (stats.isFile()) files.set(folded(segments.join('/')), { segments, file });
        else if (stats.isDirectory() && segments.length < MAX_DEPTH) folders.push(segments);
      }
    }
    return files;
  }
}

export const resourceError = (message: string, cause?: unknown) =>
  new A2ATError('prompt_resource_load_error', message, { cause });
