// One session's data and state, and the sums that follow from them.

type Grouping = "region" | "prompt" | "agent" | "model";
type RequestEvent = NonNullable<Schema.RequestRow["events"]>[number];

interface Placement {
  entry: Entry;
  size: number;
}

/** A row of `requests`, with its lists unpacked into named parts. */
interface BilledRequest extends Omit<Schema.RequestRow, "placed" | "wrote" | "rates" | "costs"> {
  index: number;
  /** A key of `prompts`. */
  promptKey: string;
  keep: number;
  placed: Placement[];
  wrote: Placement[];
  rates: Omit<Schema.RatesRow, "model" | "conditions">;
  billed: Billed;
}

/** Its kind, its start and length along the axis, and for a subagent its lane. */
type StoryBar = [kind: string, start: number, length: number, lane?: number];

/** As tokenreport/render/page/stories.py writes it. `runs` are pairs of a count of requests to skip and one to take. */
type StoredStep = [activity: string, name: string, note: string, time: string, runs: number[], bars: StoryBar[]];
type StoredStory = [
  prompt: number,
  extent: string,
  why: string,
  outcome: string,
  length: number,
  unit: string,
  steps: StoredStep[],
];

interface StoryStep {
  /** A key of `prompts`. */
  prompt: string;
  /** Counting from one, within its story. */
  number: number;
  activity: string;
  name: string;
  note: string;
  time: string;
  /** Indexes into `requests`. */
  requests: Set<number>;
  bars: StoryBar[];
}

interface Story {
  extent: string;
  why: string;
  outcome: string;
  /** Of the axis, in its `unit`. */
  length: number;
  unit: string;
  steps: StoryStep[];
}

interface SessionData {
  report: Schema.Report;
  names: Names;
  /** The session's file. */
  name: string;
  isPriced: boolean;
  requests: BilledRequest[];
  entries: Entry[];
  /** By entry: the path of the one file that it is about, or nothing. */
  files: string[];
  findings: Finding[];
  agents: Map<string, Schema.AgentRow>;
  prompts: Map<string, Schema.PromptRow>;
  /** By prompt, the costliest first. */
  stories: Map<string, Story>;
  /** Each agent's requests. */
  streams: Map<string, BilledRequest[]>;
}

interface SessionState extends CommonState {
  range: Span | null;
  step: StoryStep | null;
  request: number | null;
  block: number | null;
  /** The blocks with this label are inspected together, unless one block is. */
  label: string;
  /** Only the requests with this activity count. */
  activity: string;
  group: Grouping;
  zoom: string[];
  /** Inside an "others" tile: how many of the zoomed node's largest children are left out. */
  others: number;
}

/** An amount that is added to every token below an offset in a request's context. */
interface RateStep {
  offset: number;
  usd: number;
  tokens: number;
}

/** Which charges to sum. */
interface Charging {
  /** What a request charges its context, or null to leave the request out. */
  stepsOf(request: BilledRequest): RateStep[] | null;
  withOutput: boolean;
}

/** By entry, or by request. */
type Amounts = Record<Metric, Float64Array>;

/** By entry. */
type EntryAmounts = Record<Measure, Float64Array>;

interface EntrySums extends EntryAmounts {
  sends: Float64Array;
}

interface RequestSums extends Amounts {
  input: Float64Array;
}

/** The part of the cost that is lit. `requests` is null where the report cannot place it. */
interface Lit {
  entries: EntryAmounts;
  /** The same, within some of the requests. */
  entriesIn(includes: (request: BilledRequest) => boolean): EntryAmounts;
  requests: RequestSums | null;
  total: number;
  /** The tokens that a total in dollars leaves out. */
  unpriced: number;
  /** Only because a block is being inspected. */
  isInspected: boolean;
}

/** The requests and blocks that the state leaves in. */
interface Scope {
  data: SessionData;
  state: SessionState;
  included: BilledRequest[];
  /** The sum of the included requests, which every share is of. */
  spent: Tally;
  includes(request: BilledRequest): boolean;
  isUnderZoom(entry: Entry): boolean;
  sums: EntrySums;
}

interface SessionView extends Scope {
  /** Under the zoom, and found by the search. */
  matches(entry: Entry): boolean;
  /** The blocks that the inspector shows. */
  inspected: Entry[];
  lit: Lit | null;
}

interface TreeItem {
  entry: Entry;
  value: number;
  unpriced: number;
  lit: number;
}

interface TreeNode {
  name: string;
  path: string[];
  value: number;
  /** Above zero if it holds anything that has no price. */
  unpriced: number;
  lit: number;
  items(): TreeItem[];
  /** For a prompt, an agent or a model. */
  spent?: Tally;
  /** For an "others" tile: how many larger nodes stand before its members. */
  after?: number;
}
