// The embedded report, and a few indexes over it.

/** @param {string} id */
export const embeddedText = (id) => document.getElementById(id)?.textContent ?? "";

/** @type {ReportData} */
export const report = JSON.parse(embeddedText("report-data"));
/** @type {{regions: Record<string, string>, buckets: Record<string, string>}} */
export const names = JSON.parse(embeddedText("page-names"));

export const requests = report.requests;
export const entries = report.rebilling_entries;
export const regionKeys = Object.keys(names.regions);
export const bucketKeys = Object.keys(names.buckets);
export const isPriced = Boolean(report.totals.cost_usd);

/** A name within a session, made unique across sessions. @param {{session?: number}} row @param {string} name */
export const inSession = (row, name) =>
  report.sessions.length > 1 ? `Session ${(row.session ?? 0) + 1}, ${name}` : name;

/** @param {RequestRow} request */
export const agentKey = (request) => inSession(request, request.agent);

export const agentsByKey = new Map(report.agents.map((agent) => [inSession(agent, agent.name), agent]));

/** Each agent's requests, by index. */
export const streams = d3.group(d3.range(requests.length), (index) => agentKey(requests[index]));

/** @param {string} key */
export function agentTitle(key) {
  const kind = agentsByKey.get(key)?.kind;
  return kind ? `${key} (${kind})` : key;
}

/** Tokens in the order of `bucketKeys`. @param {RequestRow} request */
export function bucketTokens(request) {
  const { input_tokens: input, cache_read_tokens: read, cache_write_tokens: write } = request;
  return [input - read - write, write, read, request.output_tokens, 0];
}

/** @param {RequestRow} request @param {Metric} metric */
export const bucketValues = (request, metric) => (metric === "usd" ? request.costs : bucketTokens(request));

/** @param {{input_tokens: number, output_tokens: number, cost_usd: number | null}} row @param {Metric} metric */
export const rowValue = (row, metric) =>
  metric === "usd" ? (row.cost_usd ?? 0) : row.input_tokens + row.output_tokens;
