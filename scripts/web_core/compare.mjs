// Compares `a2ui-batch render --json` with @a2ui/web_core on every official v0.9 and 1.0 example,
// and on the calls in calls.mjs: the data model, the shape of the tree, and each resolved property.
//
// Usage: node compare.mjs PROGRAM [DATA_DIRECTORY]
// Without DATA_DIRECTORY, the official examples are skipped.

import { spawnSync } from 'node:child_process';
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { basicCatalog as catalogV1 } from '@a2ui/web_core/catalogs/basic/v1';
import { MessageProcessor } from '@a2ui/web_core/processing';
import { NodeResolver, ResolvedBinding, isComponentNode } from '@a2ui/web_core/resolution';
import { basicCatalog as catalogV09 } from '@a2ui/web_core/v0_9/basic_catalog';
import { analyzeRegex } from '@a2ui/web_core/v1_0';
import { generateCallRecords } from './calls.mjs';

// web_core's estimate of the cost of backtracking is higher than the program's for a few
// patterns. This file lists those that the program accepts, so that a change on either side fails.
import knownUnsafePatterns from './known_unsafe_patterns.json' with { type: 'json' };

const CATALOGS = { 'v0.9': catalogV09, '1.0': catalogV1 };

// web_core does not implement TR35's quotes: it formats the pattern `'at'` as `'PMt'`. So quoted
// letters are mapped to a private-use block in its input, and mapped back in its output.
const PRIVATE_USE_START = 0xe000;
let quotedPatternCount = 0;

function encodeQuotedLetters(key, value) {
  if (key !== 'format' || typeof value !== 'string' || !value.includes("'")) return value;
  quotedPatternCount += 1;
  const encodeLetter = (letter) => String.fromCharCode(PRIVATE_USE_START + letter.charCodeAt(0));
  return value.replace(/'([^']*)'/g, (_, quoted) => quoted.replace(/[a-z]/gi, encodeLetter));
}

const decodeQuotedLetters = (text) =>
  text.replace(/[\ue000-\ue07f]/g, (letter) => String.fromCharCode(letter.charCodeAt(0) - PRIVATE_USE_START));

/** Returns the pattern of the `regex` call at the mismatch, if web_core rejected it as unsafe. */
function findUnsafePattern({ path, expected }, messages) {
  const index = path.match(/^regex\/.*\/children\/(\d+)\/props\/text$/)?.[1];
  if (index === undefined || expected !== null) return undefined;
  const { pattern } = messages[0].createSurface.components.find(({ id }) => id === `c${index}`).text.args;
  const isUnsafe = ['NESTED_QUANTIFIER', 'ADJACENT_OVERLAP'].includes(analyzeRegex(pattern).reason);
  return isUnsafe ? pattern : undefined;
}

/** Returns a property of a web_core node as JSON, and appends the nodes in it to `children`. */
function convertValue(value, children) {
  if (value instanceof ResolvedBinding) return convertValue(value.value, children);
  if (isComponentNode(value)) {
    children.push(convertNode(value));
    return value.componentId;
  }
  if (typeof value === 'string') return decodeQuotedLetters(value);
  if (Array.isArray(value)) return value.map((item) => convertValue(item, children));
  if (value === null || typeof value !== 'object') return value ?? null;
  const entries = Object.entries(value).filter(([, member]) => typeof member !== 'function');
  return Object.fromEntries(entries.map(([key, member]) => [key, convertValue(member, children)]));
}

/** Returns a web_core node in the format of `render --json`. */
function convertNode(node) {
  const props = {};
  const children = [];
  const { dataContext, componentModel } = node.context;
  const resolved = node.props.peek();
  for (const [key, source] of Object.entries(componentModel.properties)) {
    const name = key.replace(/^@/, '');
    if (name === 'checks') {
      props.checks = resolved.validationResults;
    } else if (name === 'action' && source.event) {
      props.action = convertValue(dataContext.resolveAction(source), children);
    } else if (name === 'action') {
      const args = Object.entries(source.functionCall.args).map(([argument, value]) => [
        argument,
        convertValue(dataContext.resolveDynamicValue(value), children),
      ]);
      props.action = { functionCall: { ...source.functionCall, args: Object.fromEntries(args) } };
    } else {
      const value = convertValue(resolved[key], children);
      if (name !== 'child' && name !== 'children') props[name] = value;
    }
  }
  return { id: node.componentId, component: node.type, props, children };
}

function renderWithWebCore(version, messages) {
  const processor = new MessageProcessor([CATALOGS[version]]);
  processor.processMessages(JSON.parse(JSON.stringify(messages), encodeQuotedLetters));
  const surfaces = [...processor.model.surfacesMap].map(([id, surface]) => {
    const root = new NodeResolver(surface).rootNode.peek();
    return [id, { data: surface.dataModel.get('/'), tree: root ? convertNode(root) : null }];
  });
  return JSON.parse(JSON.stringify(Object.fromEntries(surfaces)));
}

/** web_core lists only the check rules that fail. */
const dropPassedChecks = (key, value) =>
  key === 'checks' && Array.isArray(value) ? value.filter((check) => !check.valid) : value;

function renderWithProgram(program, name, messages) {
  const input = JSON.stringify({ messages });
  const result = spawnSync(program, ['render', '--json'], { input, maxBuffer: 1 << 28 });
  if (result.status !== 0) throw result.error ?? new Error(`${name}: ${result.stdout}${result.stderr}`);
  return JSON.parse(result.stdout, dropPassedChecks).surfaces;
}

/** Yields each leaf at which the program's `actual` differs from web_core's `expected`. */
function* findMismatches(actual, expected, path) {
  if (isDeepStrictEqual(actual, expected)) return;
  if ([actual, expected].every((value) => value !== null && typeof value === 'object')) {
    for (const key of new Set([...Object.keys(actual), ...Object.keys(expected)])) {
      yield* findMismatches(actual[key], expected[key], `${path}/${key}`);
    }
  } else {
    yield { path, actual, expected };
  }
}

const countNodes = (node) => node?.children.reduce((sum, child) => sum + countNodes(child), 1) ?? 0;

/** Replaces the two components of one example that no published catalog defines. */
function replaceCustomComponents(key, value) {
  if (value?.component === 'CustomSlider') return { ...value, component: 'Slider' };
  if (value?.component !== 'CustomGrid') return value;
  return { id: value.id, component: 'Column', children: value.children };
}

function loadExamples(dataDirectory) {
  return Object.keys(CATALOGS).flatMap((version) => {
    const directory = join(dataDirectory, 'spec', version, 'examples');
    return readdirSync(directory).map((name) => {
      const example = JSON.parse(readFileSync(join(directory, name), 'utf8'), replaceCustomComponents);
      return { name: `${version}/${name}`, version, messages: example.messages ?? example };
    });
  });
}

function reportFailure(message) {
  console.log(message);
  process.exitCode = 1;
}

/** Reports each mismatch in `records`. Returns the patterns that only web_core rejects as unsafe. */
function compareRecords(program, title, records) {
  const unsafePatterns = new Set();
  let equalCount = 0;
  let nodeCount = 0;
  for (const { name, version, messages } of records) {
    const surfaces = renderWithProgram(program, name, messages);
    let isEqual = true;
    for (const mismatch of findMismatches(surfaces, renderWithWebCore(version, messages), name)) {
      const pattern = findUnsafePattern(mismatch, messages);
      if (pattern === undefined) {
        const { path, actual, expected } = mismatch;
        reportFailure(`${path}: got ${JSON.stringify(actual)}, web_core has ${JSON.stringify(expected)}`);
        isEqual = false;
      } else {
        unsafePatterns.add(pattern);
      }
    }
    if (isEqual) equalCount += 1;
    for (const { tree } of Object.values(surfaces)) nodeCount += countNodes(tree);
  }
  console.log(`${title}: ${equalCount} of ${records.length} equal, ${nodeCount} nodes`);
  if (nodeCount === 0) reportFailure(`${title}: no node was compared`);
  return unsafePatterns;
}

function compareUnsafePatterns(actual) {
  const expected = new Set(knownUnsafePatterns);
  console.log(`${actual.size} patterns are unsafe only to web_core`);
  for (const pattern of actual.difference(expected)) {
    reportFailure(`missing from known_unsafe_patterns.json: ${JSON.stringify(pattern)}`);
  }
  for (const pattern of expected.difference(actual)) {
    reportFailure(`obsolete in known_unsafe_patterns.json: ${JSON.stringify(pattern)}`);
  }
}

const [program, dataDirectory] = process.argv.slice(2);
if (!program) {
  console.error('usage: node compare.mjs PROGRAM [DATA_DIRECTORY]');
  process.exit(2);
}
// web_core logs each call that fails, and many of the generated calls are invalid on purpose.
console.error = () => {};
console.warn = () => {};
if (dataDirectory) {
  compareRecords(program, 'official examples', loadExamples(dataDirectory));
  console.log(`${quotedPatternCount} of their date patterns had quoted text encoded for web_core`);
} else {
  console.log('official examples: skipped, as DATA_DIRECTORY is not given');
}
compareUnsafePatterns(compareRecords(program, 'calls', generateCallRecords(catalogV1.id)));
