// The parts of the report that the page reads. docs/schema.md describes every field.

declare const d3: typeof import("d3-array") &
  typeof import("d3-brush") &
  typeof import("d3-hierarchy") &
  typeof import("d3-selection");

type Metric = "usd" | "tokens";
type Grouping = "region" | "prompt" | "agent" | "model";
type RequestEvent = "prompt" | "miss" | "compaction" | "model";

interface RatesRow {
  fresh: number;
  cache_write: number;
  long_write: number;
  cache_read: number;
  output: number;
}

interface RequestRow {
  model: string;
  agent: string;
  input_tokens: number;
  output_tokens: number;
  cost_usd: number | null;
  cache_read_tokens: number;
  cache_write_tokens: number;
  costs: number[];
  context: number[];
  long_write_tokens?: number;
  rates?: number;
  session?: number;
  prompt?: number;
  time?: number;
  line?: number;
  keep?: number;
  placed?: number[];
  wrote?: number[];
  fee_entry?: number;
  added_tokens?: number;
  largest_added?: number;
  events?: RequestEvent[];
  trip?: boolean;
  call_site?: string;
  count?: number;
}

interface Entry {
  id: number;
  region: string;
  label: string;
  source: string;
  tokens: number;
  basis: "measured" | "counted" | "estimated";
  times_sent: number;
  input_tokens: number;
  output_tokens: number;
  cost_usd: number | null;
  request: number;
  line?: number;
  call?: number;
  excerpt?: string;
  count?: number;
}

interface AgentRow {
  name: string;
  session?: number;
  kind?: string;
  file?: string;
  spawned_by?: number;
}

type RequestCharge = [request: number, start: number, end: number, tokens: number, cost: number];

interface Finding {
  severity: string;
  title: string;
  wasted_tokens: number;
  wasted_cost_usd: number | null;
  blocks: number[];
  shares: number[];
  charges: RequestCharge[];
  requests: number[];
}

interface ReportData {
  totals: { requests: number; input_tokens: number; output_tokens: number; cost_usd: number | null };
  sessions: { name: string }[];
  agents: AgentRow[];
  rates: RatesRow[];
  requests: RequestRow[];
  rebilling_entries: Entry[];
  findings: Finding[];
  has_placements: boolean;
}

/** Everything that the URL's fragment holds. Indexes count from zero here, and from one there. */
interface State {
  metric: Metric;
  range: [number, number] | null;
  request: number | null;
  finding: number | null;
  block: number | null;
  query: string;
  group: Grouping;
  zoom: string[];
  sort: string;
  theme: string;
}

/** An amount that is added to every token below an offset in a request's context. */
interface RateStep {
  offset: number;
  cost: number;
  tokens: number;
}

/** Amounts by entry, or by request. */
interface Amounts {
  usd: Float64Array;
  tokens: Float64Array;
}

interface EntrySums extends Amounts {
  sends: Float64Array;
}

interface RequestSums extends Amounts {
  input: Float64Array;
}

/** The state, with the sums that follow from it. */
interface View {
  state: State;
  includes: (request: number) => boolean;
  included: number[];
  sums: EntrySums;
  matches: (entry: Entry) => boolean;
  lit: { entries: Amounts; requests: RequestSums | null; total: number } | null;
}

interface TreeItem {
  entry: Entry;
  owner: string;
  value: number;
  lit: number;
}

interface TreeNode {
  name: string;
  path: string[];
  items: TreeItem[];
  value: number;
  lit: number;
  isRest?: boolean;
}
