import { inputSchemaOf, schemaInputMode } from './skill-schema.js';

describe("a skill's schema", () => {
  it('is read as it was written', () => {
    const schema = { type: 'object', properties: { 端口: { type: 'string', default: '' } }, required: [] };
    expect(inputSchemaOf({ inputModes: ['application/json', schemaInputMode(schema)] })).toEqual(schema);
  });

  it.each([[[]], [['application/json']], [[schemaInputMode([])]], [[schemaInputMode({ a: 1 }).slice(0, -5)]]])(
    'is absent from %j',
    (inputModes) => expect(inputSchemaOf({ inputModes })).toBeUndefined(),
  );
});
