import { until } from './test-mesh.ts';

/** An app's handler that answers only when the test says so. */
export function heldApp() {
  const held = [];
  return {
    held,
    handle: (request, response) => held.push({ path: request.url, response }),
    holds: (count) => until(() => held.length === count),
    answerNext() {
      const { path, response } = held.shift();
      response.end('ok');
      return path;
    },
  };
}

/** One sample of an agent's Prometheus metrics: the first whose line starts with `name` and holds `label`. */
export async function metric(agent, name, label = '') {
  const lines = (await agent.admin('/metrics')).text.split('\n');
  const line = lines.find((each) => each.startsWith(`${name}{`) && each.includes(label));
  return line && Number(line.split(' ').at(-1));
}

export const as = (tenant, headers = {}) => ({ headers: { 'x-tenant-id': tenant, ...headers } });
export const statuses = (replies) => replies.map(({ status }) => status);
