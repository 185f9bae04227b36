import { isRecord, messageOf, snapshot, type JsonObject, type JsonValue } from '../../../protocol/src/index.js';
import type { Catalog } from '../catalog/catalog.js';
import { resourceError, type AddressedFile, type ResourceRoot } from '../catalog/resource-root.js';
import { A2ATError, type SlotError } from '../errors.js';
import type { Language } from '../language.js';
import { branchesOf, propertiesOf, requiredOf, schemaCheck, typesIn, type JsonSchema } from '../schema-check.js';
import { MAX_TEXT_CHARS, tidy } from '../text/sections.js';
import { Template } from '../text/template.js';

/** Slot values by name. A blank slot has no entry. */
export type Slots = JsonObject;

/** A Task-T, Notification-T or Authorization-T template in one language, with its slots' schema. */
export class TaskTemplate {
  readonly uri: string;
  readonly source: string;
  readonly template: Template;
  readonly schema: JsonSchema;
  readonly properties: ReadonlyMap<string, JsonSchema>;
  readonly hasSlotFile: boolean;
  private readonly schemaRoot: ResourceRoot;

  constructor(
    catalog: Catalog,
    private readonly found: AddressedFile,
    readonly language: Language,
  ) {
    this.uri = catalog.uriOf(found);
    const slotFile = catalog.find('slots', found.path, language, catalog.bySourceType);
    const written = slotFile && readSlotFile(catalog, slotFile.file);
    const known = propertiesOf(written ?? {});
    this.source = catalog.text(found.file);
    this.template = new Template(withDoubleBraces(this.source, known), { kind: 'task' });
    if (this.template.sections.length === 0) throw resourceError(`${found.file} is empty`);
    // The bundled schema was not written for a local template, so it only describes the slots that both have.
    const isOwn = written && (slotFile.root !== catalog.bundled || found.root === catalog.bundled);
    this.schema = isOwn ? written : schemaFor(this.template, written);
    this.properties = propertiesOf(this.schema);
    this.hasSlotFile = written !== undefined;
    this.schemaRoot = isOwn ? slotFile.root : found.root;
  }

  /** True where the slots pair up in order. A bundled file knows nothing of a local one's order or rules. */
  isTranslationOf(other: TaskTemplate): boolean {
    return (
      this.found.root === other.found.root &&
      this.schemaRoot === other.schemaRoot &&
      this.hasSlotFile === other.hasSlotFile &&
      this.template.shape === other.template.shape
    );
  }

  /** Each value as its slot's type, with blank ones left out. */
  typed(values: Iterable<readonly [string, unknown]>): Slots {
    const entries = [...values].flatMap(([name, value]) => {
      const text = textOf(value, name);
      return text ? [[name, typedValue(text, branchesOf([this.properties.get(name)], this.schema))] as const] : [];
    });
    return Object.fromEntries(entries);
  }

  errorsIn(slots: Slots, alsoRequired: readonly string[] = []): SlotError[] {
    const required = [...new Set([...requiredOf(this.schema), ...alsoRequired])];
    return schemaCheck({ ...this.schema, required, additionalProperties: false })(slots);
  }

  render(slots: Slots): string {
    const unknown = this.template.slotNames.find((name) => !this.properties.has(name));
    const stray = this.template.strayBraces;
    if (unknown) throw renderFailed(`${this.found.file} uses {{${unknown}}}, which its slot.json does not define`);
    if (stray) throw renderFailed(`${this.found.file} has a broken or misplaced placeholder: ${stray}`);
    const text = this.template.render(
      new Map(Object.entries(slots).map(([name, value]) => [name, textOf(value, name)])),
    );
    if (text.length > MAX_TEXT_CHARS) throw renderFailed(`The prompt is longer than ${MAX_TEXT_CHARS} characters`);
    return text;
  }
}

export const isMissing = ({ code }: SlotError) => code === 'missing_required';

const renderFailed = (message: string) => new A2ATError('render_failed', message);

function textOf(value: unknown, name: string): string {
  const json = snapshot(value, `The slot ${name}`);
  return json === null ? '' : typeof json === 'string' ? tidy(json) : JSON.stringify(json);
}

/** A text that is not of its slot's type stays text, and the schema check then says which type was expected. */
function typedValue(text: string, branches: readonly JsonSchema[]): JsonValue {
  const types = typesIn(branches);
  const listed = branches.flatMap((branch): unknown => branch.enum ?? ('const' in branch ? [branch.const] : []));
  if (types.includes('string') || listed.includes(text) || types.length + listed.length === 0) return text;
  const losesDigits = /^-?\d{16,}$/.test(text) && String(Number(text)) !== text;
  try {
    return losesDigits ? text : snapshot(JSON.parse(text), 'A slot');
  } catch {
    return text;
  }
}

function readSlotFile(catalog: Catalog, file: string): JsonSchema {
  const schema = catalog.document(file);
  if (!isRecord(schema) || !isRecord(schema.properties)) {
    throw resourceError(`${file} must hold a JSON Schema with "properties"`);
  }
  try {
    schemaCheck(schema);
  } catch (cause) {
    throw resourceError(`${file} is not a valid JSON Schema: ${messageOf(cause)}`, cause);
  }
  return schema;
}

function withDoubleBraces(source: string, known: ReadonlyMap<string, unknown>): string {
  return source.replace(/(?<!\{)\{([^{}\n]+)\}(?!\})/g, (whole, name: string) =>
    known.has(name.trim()) ? `{${whole}}` : whole,
  );
}

function schemaFor({ slotNames, markedRequired }: Template, related: JsonSchema = {}): JsonSchema {
  const known = propertiesOf(related);
  const isRequired = (name: string) => (known.has(name) ? requiredOf(related) : markedRequired).includes(name);
  return {
    type: 'object',
    properties: Object.fromEntries(slotNames.map((name) => [name, known.get(name) ?? { type: 'string' }])),
    required: slotNames.filter(isRequired),
  };
}
