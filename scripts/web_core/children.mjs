// Compares the children that `a2ui-batch check` finds with those that @a2ui/web_core finds, for
// every combination of a property name and a schema below. No child exists, so each one that the
// program finds is a `dangling_child`.
//
// Usage: node children.mjs PROGRAM

import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Catalog, getComponentReferences } from '@a2ui/web_core';

const text = { type: 'string' };
const buildList = (items) => ({ type: 'array', items });
const buildObject = (properties) => ({ type: 'object', properties, required: Object.keys(properties) });
const buildReference = (name) => ({ $ref: `common_types.json#/$defs/${name}` });
const template = buildObject({ componentId: text, path: text });
const binding = buildObject({ path: text });
const templateValue = { componentId: 'a', path: '/items' };

const NAMES = ['child', 'children', 'cells'];

/** Each schema, followed by values that it accepts. */
const SCHEMAS = [
  [text, 'a'],
  [{ ...text, minLength: 1 }, 'a'],
  [{ ...text, enum: ['a'] }, 'a'],
  [{ anyOf: [text, { type: 'number' }] }, 'a', 1],
  [{ anyOf: [text, binding] }, 'a', { path: '/a' }],
  [{ anyOf: [text, buildList(text)] }, 'a', ['a', 'b']],
  [{ ...text, description: 'REF:common_types.json#/$defs/ComponentId|A child.' }, 'a'],
  [{ ...buildList(text), description: 'REF:#/$defs/ChildList' }, ['a', 'b']],
  [{ type: 'array' }, ['a', 'b']],
  [buildList(text), ['a', 'b']],
  [{ ...buildList(text), maxItems: 3 }, ['a', 'b']],
  [buildList({ type: 'number' }), [1]],
  [buildList(buildReference('DynamicString')), ['a']],
  [buildList(buildReference('ComponentId')), ['a', 'b']],
  [buildList(buildObject({ title: text, child: text })), [{ title: 'b', child: 'a' }]],
  [buildList(buildObject({ title: text, children: buildList(text) })), [{ title: 'b', children: ['a'] }]],
  [buildList(buildObject({ title: text })), [{ title: 'a' }]],
  [buildObject({ child: text }), { child: 'a' }],
  [template, templateValue],
  [{ oneOf: [buildList(text), template] }, ['a', 'b'], templateValue],
  [{ anyOf: [buildList(text), binding] }, ['a'], { path: '/a' }],
  [buildReference('ComponentId'), 'a'],
  [buildReference('ChildList'), ['a', 'b'], templateValue],
  [buildReference('DynamicString'), 'a'],
  [buildReference('DynamicStringList'), ['a']],
];

const [program] = process.argv.slice(2);
if (!program) {
  console.error('usage: node children.mjs PROGRAM');
  process.exit(2);
}

const document = { catalogId: 'kit', protocolVersion: 'v0.9', components: {} };
const components = [];
function addCases(schema, name, values) {
  const type = `Box${Object.keys(document.components).length}`;
  document.components[type] = schema;
  components.push(...values.map((value) => ({ id: 'root', component: type, [name]: value })));
}
for (const name of NAMES) {
  for (const [schema, ...values] of SCHEMAS) addCases({ properties: { [name]: schema } }, name, values);
  const values = name === 'children' ? [['a', 'b'], templateValue] : ['a'];
  addCases({ properties: { [name]: {} } }, name, values);
  addCases({ properties: { title: text }, additionalProperties: true }, name, values);
}

const directory = mkdtempSync(join(tmpdir(), 'catalog-'));
const path = join(directory, 'catalog.json');
writeFileSync(path, JSON.stringify(document));
const rows = components.map((component) => {
  const messages = [
    { version: 'v0.9', createSurface: { surfaceId: 's', catalogId: 'kit' } },
    { version: 'v0.9', updateComponents: { surfaceId: 's', components: [component] } },
  ];
  return `${JSON.stringify({ messages })}\n`;
});
const result = spawnSync(program, ['check', '--json', '--catalog', path], { input: rows.join(''), encoding: 'utf8' });
rmSync(directory, { recursive: true });
if (result.status !== 1) throw result.error ?? new Error(result.stderr);
const verdicts = result.stdout.trim().split('\n').map((line) => JSON.parse(line));

const catalog = Catalog.fromJson(document);
let mismatchCount = 0;
for (const [index, component] of components.entries()) {
  const expected = [...getComponentReferences(component, catalog)].map(([id]) => id).join();
  const actual = verdicts[index].errors
    .map(({ code, message }) => (code === 'dangling_child' ? /names "(\w+)"/.exec(message)[1] : code))
    .join();
  if (actual !== expected) {
    mismatchCount += 1;
    const schema = JSON.stringify(document.components[component.component]);
    console.log(`${schema} ${JSON.stringify(component)}: expected [${expected}], got [${actual}]`);
  }
}
console.log(`${components.length} components, ${mismatchCount} mismatches`);
process.exitCode = mismatchCount === 0 ? 0 : 1;
