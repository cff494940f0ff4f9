// A small renderer backend to try `a2ui-batch load` on. It takes v0.9 and 1.0 with the basic catalog.
//
//   POST /messages   applies a message, or a list of them: 204, or 422 with the reason
//   GET  /surfaces   how many messages were applied and rejected, and each surface as it renders
//
// Usage: node server.mjs [PORT]

import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { basicCatalog as catalogV1 } from '@a2ui/web_core/catalogs/basic/v1';
import { MessageProcessor } from '@a2ui/web_core/processing';
import { NodeResolver, ResolvedBinding, isComponentNode } from '@a2ui/web_core/resolution';
import { basicCatalog as catalogV09 } from '@a2ui/web_core/v0_9/basic_catalog';

const MAX_BODY_BYTES = 1 << 20;
const MAX_SURFACES = 2000;

// Every component is checked against its catalog. A tree that is still arriving has gaps, though.
const validationConfig = {
  allowDanglingReferences: true,
  allowMissingRoot: true,
  allowOrphanComponents: true,
};
const processors = new Map([
  ['v0.9', new MessageProcessor([catalogV09], { validationConfig })],
  ['1.0', new MessageProcessor([catalogV1], { validationConfig })],
]);
const counts = { applied: 0, rejected: 0 };

function apply(message) {
  const processor = processors.get(message?.version);
  if (!processor) throw new Error('the version must be v0.9 or 1.0');
  processor.processMessages([message]);
  counts.applied += 1;
  // No session says goodbye, so the oldest surface makes room.
  const { surfacesMap } = processor.model;
  if (surfacesMap.size > MAX_SURFACES) processor.model.deleteSurface(surfacesMap.keys().next().value);
}

/** A node with its children, and those of its properties that come to text, a number or a flag. */
function outline(node) {
  const [props, children] = [{}, []];
  const collect = (value) => {
    if (isComponentNode(value)) children.push(outline(value));
    else if (Array.isArray(value)) value.forEach(collect);
    else if (value?.constructor === Object) Object.values(value).forEach(collect);
  };
  const resolved = node.props.peek();
  for (const key of Object.keys(node.context.componentModel.properties)) {
    const value = resolved[key] instanceof ResolvedBinding ? resolved[key].value : resolved[key];
    if (['string', 'number', 'boolean'].includes(typeof value)) props[key] = value;
    else collect(value);
  }
  return { id: node.componentId, component: node.type, props, children };
}

function surfaces() {
  const held = [...processors.values()].flatMap(({ model }) => [...model.surfacesMap]);
  return Object.fromEntries(
    held.map(([id, surface]) => {
      const resolver = new NodeResolver(surface);
      const root = resolver.rootNode.peek();
      const tree = root ? outline(root) : null;
      resolver.dispose();
      return [id, { data: surface.dataModel.get('/'), tree }];
    }),
  );
}

async function answer(request) {
  const route = `${request.method} ${request.url}`;
  if (route === 'GET /surfaces') return [200, { ...counts, surfaces: surfaces() }];
  if (route !== 'POST /messages') return [404, { error: 'use POST /messages or GET /surfaces' }];
  if (!(Number(request.headers['content-length']) <= MAX_BODY_BYTES)) {
    return [413, { error: `the body needs a length of at most ${MAX_BODY_BYTES} bytes` }];
  }
  try {
    [await json(request)].flat().forEach(apply);
    return [204];
  } catch (error) {
    counts.rejected += 1;
    console.error('rejected:', JSON.stringify(error.message));
    return [422, { error: error.message }];
  }
}

const server = createServer(async (request, response) => {
  const [status, body] = await answer(request).catch((error) => [500, { error: error.message }]);
  response.writeHead(status, body && { 'content-type': 'application/json' });
  response.end(JSON.stringify(body));
});
server.listen(Number(process.argv[2] ?? 8080), '127.0.0.1', () => {
  console.log(`Listening at http://127.0.0.1:${server.address().port}`);
});
