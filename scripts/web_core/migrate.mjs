// Migrates every official v0.8 and v0.9 example to 1.0 with `a2ui-batch convert --to-protocol`, and
// checks that @a2ui/web_core accepts the result and displays the same text. Lists the rest with the
// reason, and fails if fewer than 95% pass or if a migrated example does not.
//
// Usage: node migrate.mjs PROGRAM DATA_DIRECTORY

import { spawnSync } from 'node:child_process';
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { basicCatalog as catalogV1 } from '@a2ui/web_core/catalogs/basic/v1';
import { MessageProcessor } from '@a2ui/web_core/processing';
import { NodeResolver, ResolvedBinding, isComponentNode } from '@a2ui/web_core/resolution';
import { basicCatalog as catalogV09 } from '@a2ui/web_core/v0_9/basic_catalog';

const MIN_PASS_RATE = 0.95;
const TEXT_KEYS = new Set(['text', 'label', 'title', 'value', 'selections', 'url', 'name', 'description', 'altText']);
const IGNORED_KEYS = new Set(['action', 'checks', '@checks', 'validationResults']);

/** Yields the texts in `value`, which is part of a tree of web_core or of `render --json`. */
function* iterateTexts(value, isText = false) {
  if (value instanceof ResolvedBinding) {
    yield* iterateTexts(value.value, isText);
  } else if (isComponentNode(value)) {
    yield* iterateTexts(value.props.peek());
  } else if (Array.isArray(value)) {
    for (const item of value) yield* iterateTexts(item, isText);
  } else if (value !== null && typeof value === 'object') {
    for (const [key, member] of Object.entries(value)) {
      if (!IGNORED_KEYS.has(key)) yield* iterateTexts(member, TEXT_KEYS.has(key));
    }
  } else if (isText) {
    // A heading variant becomes a Markdown heading.
    const text = String(value ?? '').replace(/^#+ /, '');
    if (text !== '') yield text;
  }
}

/** Returns the texts that web_core displays. Throws if it rejects `messages`. */
function displayWithWebCore(catalog, messages) {
  // A tree may be incomplete until the last message, so it is validated after that. A later message
  // may detach a component.
  const validationConfig = { allowDanglingReferences: true, allowMissingRoot: true, allowOrphanComponents: true };
  const processor = new MessageProcessor([catalog], undefined, { validationConfig });
  processor.processMessages(messages);
  return [...processor.model.surfacesMap.values()].flatMap((surface) => {
    surface.componentsModel.validateTopology({ rootId: surface.rootId, allowOrphanComponents: true });
    return [...iterateTexts(new NodeResolver(surface).rootNode.peek())];
  });
}

function runProgram(program, options, rows) {
  const input = rows.map((row) => `${JSON.stringify(row)}\n`).join('');
  const result = spawnSync(program, options, { input, encoding: 'utf8', maxBuffer: 1 << 28 });
  if (result.error || result.status > 1) throw result.error ?? new Error(result.stderr);
  return { rows: result.stdout.trimEnd().split('\n').map((line) => JSON.parse(line)), stderr: result.stderr };
}

function loadExamples(dataDirectory, version) {
  const directory = join(dataDirectory, 'spec', version, 'examples');
  return readdirSync(directory).map((name) => {
    const example = JSON.parse(readFileSync(join(directory, name), 'utf8'));
    return { id: `${version}/${name}`, messages: example.messages ?? example };
  });
}

/** Returns why the migrated `messages` do not display `expected`, or `undefined` if they do. */
function findFailure(messages, getExpected) {
  try {
    const [actual, expected] = [displayWithWebCore(catalogV1, messages), getExpected()];
    if (expected.length === 0) return 'it displays no text';
    if (isDeepStrictEqual(actual.toSorted(), expected.toSorted())) return undefined;
    return `it displays ${JSON.stringify(actual)} instead of ${JSON.stringify(expected)}`;
  } catch (error) {
    return `web_core rejects it: ${error.message}`;
  }
}

const [program, dataDirectory] = process.argv.slice(2);
if (!dataDirectory) {
  console.error('usage: node migrate.mjs PROGRAM DATA_DIRECTORY');
  process.exit(2);
}
const examplesV08 = loadExamples(dataDirectory, 'v0.8');
const examples = [...examplesV08, ...loadExamples(dataDirectory, 'v0.9')];
// The texts of v0.8 come from `render`, as web_core leaves its bound values to each renderer.
const renderedV08 = runProgram(program, ['render', '--json'], examplesV08).rows;
const { rows, stderr } = runProgram(program, ['convert', '--to-protocol', '1.0'], examples);
let passedCount = 0;
for (const [index, { id, messages }] of examples.entries()) {
  const refusal = stderr.split('\n').find((line) => line.includes(`${id}: not converted`));
  const getExpected = () =>
    index < renderedV08.length
      ? Object.values(renderedV08[index].surfaces).flatMap(({ tree }) => [...iterateTexts(tree)])
      : displayWithWebCore(catalogV09, messages);
  const failure = refusal === undefined ? findFailure(rows[index].messages, getExpected) : undefined;
  if (refusal !== undefined) {
    console.log(refusal);
  } else if (failure !== undefined) {
    console.log(`${id}: migrated, but ${failure}`);
    process.exitCode = 1;
  } else {
    passedCount += 1;
  }
}
console.log(`${passedCount} of ${examples.length} examples migrate to 1.0 and display the same text`);
if (passedCount < MIN_PASS_RATE * examples.length) process.exitCode = 1;
