// `python tests/tools/write_schema.py` generates this file from `tokenreport/schema/`.
// docs/schema.md describes every field.

declare namespace Schema {
  interface Report {
    schema_version: number;
    generator: string;
    detail: "numbers" | "labels" | "titles" | "excerpts";
    totals: Totals;
    method: Method;
    sessions: Array<SessionRow>;
    agents: Array<AgentRow>;
    rates: Array<RatesRow>;
    requests: Array<RequestRow>;
    region_summaries: Array<RegionSummary>;
    bucket_summaries: Array<BucketSummary>;
    rebilling_entries: Array<Entry>;
    breakdowns: Record<string, Array<Share>>;
    findings: Array<Finding>;
    checks: Array<Check>;
    what_ifs: Array<WhatIf>;
    warnings: Array<ReportWarning>;
    has_placements: boolean;
    synthetic: boolean;
    baseline: Baseline | null;
    budget: Budget | null;
    recent: Baseline | null;
    prompts: Array<PromptRow>;
    setup: Array<SetupRow>;
    settings: Array<SettingsFile>;
    pull_requests: Array<PullRequestRow>;
    skips_older_files: boolean;
    normal: Normal | null;
    limits: Array<LimitWindow>;
    plan: Plan | null;
    replays: Array<ReplayTable>;
    utc_offset: number | null;
    profiles: Array<Report>;
  }

  interface Totals {
    requests: number;
    input_tokens: number;
    cache_read_tokens: number;
    cache_write_tokens: number;
    output_tokens: number;
    cost_usd: number | null;
    unpriced_requests: number;
    rebilled_tokens: number;
    recoverable_tokens: number;
    recoverable_cost_usd: number | null;
    logged: Usage | null;
    complete: boolean;
    unpriced_tokens: number;
  }

  interface Method {
    price_source: string;
    price_dates: Array<string>;
    estimated_requests: number;
    upper_bound: boolean;
    floor_requests: number;
  }

  interface SessionRow {
    name: string;
    project: string;
    format: string;
    started: number | null;
    requests: number;
    input_tokens: number;
    output_tokens: number;
    cost_usd: number | null;
    recoverable_cost_usd: number | null;
    context_tokens: number;
    context_window: number | null;
    harness: string;
    version: string;
    id: string;
    ended: number | null;
    title: string;
    branch: string;
    task: string;
    outcome: string;
    solved: boolean | null;
    score: number | null;
    is_partial: boolean;
    count: number;
    profile: number | null;
    page: string;
    unpriced_tokens: number;
    account: number;
    owner: string;
    knows_pull_requests: boolean;
    model_seconds: number | null;
    tool_seconds: number | null;
    person_seconds: number | null;
    topic: string;
  }

  interface AgentRow {
    name: string;
    session?: number;
    kind?: string;
    file?: string;
    spawned_by?: number | null;
    description?: string;
    inherited_tokens?: number;
    inherited_cost_usd?: number | null;
    inherited_blocks?: Array<number>;
    is_partial?: boolean;
  }

  interface RatesRow {
    model: string;
    fresh: number;
    cache_write: number;
    long_write: number;
    cache_read: number;
    output: number;
    conditions: Array<string>;
  }

  interface RequestRow {
    model: string;
    agent: string;
    input_tokens: number;
    output_tokens: number;
    cost_usd: number | null;
    cache_read_tokens: number;
    cache_write_tokens: number;
    costs: Array<number>;
    context: Array<number>;
    long_write_tokens?: number;
    rates?: number | null;
    session?: number;
    prompt?: number;
    time?: number | null;
    line?: number;
    keep?: number;
    placed?: Array<number>;
    wrote?: Array<number>;
    fee_entry?: number | null;
    added_tokens?: number;
    largest_added?: number | null;
    events?: Array<"prompt" | "miss" | "compaction" | "model">;
    trip?: boolean;
    call_site?: string;
    count?: number;
    fingerprint?: string;
    branch?: string;
    is_remainder?: boolean;
    estimated?: boolean;
    recovered_tokens?: number;
    no_cache_data?: boolean;
    lacks_prefix?: boolean;
    effort?: string;
    readings?: Array<LimitReading>;
    activity?: "edit" | "test" | "git" | "delegate" | "run" | "fetch" | "read" | "plan" | "wait" | "answer" | "upkeep" | "";
    activities?: Array<ActivityPart>;
    deciding_call?: number | null;
    deciding_step?: string;
    description?: string;
    call_failed?: boolean;
    edited_files?: Array<number>;
    tests_passed?: number;
    tests_failed?: number;
    commits?: number;
    pull_requests?: Array<number>;
    pushed_to?: Array<number>;
    pull_request?: number;
    branch_key?: string;
    pushed_key?: string;
    wake_up?: boolean;
    carried_cost_usd?: number | null;
    began?: number | null;
    model_seconds?: number | null;
    question_seconds?: number | null;
    tool_seconds?: number | null;
    pause_seconds?: number | null;
    background_seconds?: number | null;
    model_overlap_seconds?: number | null;
    tool_overlap_seconds?: number | null;
    file?: string;
  }

  interface RegionSummary {
    region: "system" | "tool_schema" | "user_message" | "retrieved_content" | "injected" | "assistant_message" | "thinking" | "tool_call" | "tool_result" | "unlogged";
    input_tokens: number;
    output_tokens: number;
    cost_usd: number | null;
    rebilled_tokens: number;
    rebilled_cost_usd: number | null;
    unpriced_tokens: number;
  }

  interface BucketSummary {
    bucket: "fresh" | "cache_write" | "cache_read" | "output" | "fees";
    tokens: number;
    cost_usd: number | null;
    unpriced_tokens: number;
  }

  interface Entry {
    id: number;
    region: "system" | "tool_schema" | "user_message" | "retrieved_content" | "injected" | "assistant_message" | "thinking" | "tool_call" | "tool_result" | "unlogged";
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
    call?: number | null;
    excerpt?: string;
    count?: number;
    unpriced_tokens?: number;
    file?: string;
  }

  interface Share {
    name: string;
    count: number;
    tokens: number;
    cost_usd: number | null;
    unpriced_tokens: number;
  }

  interface Finding {
    kind: string;
    cause: string;
    subject: string;
    source: string;
    harnesses: Array<string>;
    severity: "high" | "medium" | "low" | "info";
    title: string;
    fix: string;
    evidence: string;
    count: number;
    wasted_tokens: number;
    wasted_cost_usd: number | null;
    observed_cost_usd: number | null;
    blocks: Array<number>;
    shares: Array<number>;
    charges: Array<RequestCharge>;
    requests: Array<number>;
    lines: Array<number>;
    sessions: number;
    cases: Array<Case>;
    threshold_usd: number | null;
    settings: Array<SettingsFile>;
    unpriced_tokens: number;
    is_folded: boolean;
    is_promoted: boolean;
  }

  interface Check {
    kind: string;
    title: string;
    status: "found" | "passed" | "skipped";
    reason: string;
  }

  interface WhatIf {
    kind: "newer_model" | "context_limit" | "fresh_start" | "effort" | "compact_earlier" | "cache_lifetime" | "another_model";
    choice: string;
    harnesses: Array<string>;
    sessions: number;
    title: string;
    change_usd: number;
    fix: string;
    assumptions: string;
    request: number | null;
    limits: Array<Limit>;
    steps: Array<EffortStep>;
    tasks: Array<NewTask>;
    settings: Array<SettingsFile>;
  }

  interface ReportWarning {
    code: string;
    message: string;
    cause?: string;
    files?: Array<string>;
    reason?: string;
    model?: string;
    count?: number;
    lines?: Array<number>;
    stated?: number;
    counted?: number;
    leaves_gap?: boolean;
    in_baseline?: boolean;
    sessions?: Array<number>;
  }

  interface Baseline {
    totals: Totals;
    cost_change_usd: number | null;
    token_change: number;
    regions: Array<Change>;
    labels: Array<Change>;
    findings: Array<Change>;
    setup: Array<Change>;
    before: Side | null;
    after: Side | null;
    per_session_change_usd: number | null;
    noise_usd: number | null;
    verdict: "higher" | "lower" | "within_noise" | "unknown";
    causes: Array<Cause>;
    tasks: Array<Task>;
    activities: Array<Change>;
  }

  interface Budget {
    limit_usd: number | null;
    limit_percent: number | null;
    status: "held" | "over" | "unknown";
    obstacle: "" | "unpriced" | "incomplete" | "baseline";
  }

  interface PromptRow {
    session: number;
    number: number;
    title: string;
    requests: number;
    input_tokens: number;
    output_tokens: number;
    cost_usd: number | null;
    request: number;
    unpriced_tokens?: number;
    limit_points?: Record<string, number> | null;
    parts?: Array<PromptPart>;
    files_edited?: number | null;
    edited_files?: Array<number> | null;
    tests_passed?: number | null;
    tests_failed?: number | null;
    commits?: number | null;
    pull_requests?: Array<number> | null;
    wake_up_cost_usd?: number | null;
    carried_cost_usd?: number | null;
    model_seconds?: number | null;
    tool_seconds?: number | null;
    person_seconds?: number | null;
  }

  interface SetupRow {
    kind: "mcp_server" | "skill" | "instructions" | "tool" | "subagent_type" | "hook" | "harness";
    name: string;
    source: string;
    project: string;
    harnesses: Array<string>;
    tokens: number;
    input_tokens: number;
    cost_usd: number | null;
    uses: number;
    sessions: number;
    pieces: Array<SetupPiece>;
    blocks: Array<number>;
    shares: Array<number>;
    used_at: Array<number>;
    unpriced_tokens: number;
    by_harness: Array<SetupRow>;
    by_project: Array<ProjectUse>;
  }

  interface SettingsFile {
    file: string;
    text: string;
    saving_usd: number | null;
    is_floor: boolean;
    project: string;
  }

  interface PullRequestRow {
    project: string;
    number: number;
    sessions: number;
    requests: number;
    input_tokens: number;
    output_tokens: number;
    cost_usd: number | null;
    unpriced_tokens: number;
  }

  interface Normal {
    median_session_usd: number | null;
    median_prompt_usd: number | null;
    dearest_five_share: number | null;
  }

  interface LimitWindow {
    harness: string;
    meter: string;
    session: number;
    window_minutes: number | null;
    resets_at: number | null;
    first_percent: number | null;
    last_percent: number | null;
    reached_at: number | null;
    started: number;
    ended: number;
    requests: number;
    tokens: number;
    cost_usd: number | null;
    unpriced_tokens: number;
    curve: Array<LimitStep>;
    sessions: Array<LimitShare>;
    prompts: Array<LimitShare>;
    activities: Array<LimitShare>;
    five_hours: FiveHours | null;
  }

  interface Plan {
    saving_usd: number | null;
    saving_tokens: number;
    safe_saving_usd: number | null;
    steps: Array<PlanStep>;
    settings: Array<SettingsFile>;
  }

  interface ReplayTable {
    harness: string;
    newer_model: string;
    other_lifetime: number;
    bills: Array<ReplayedBill>;
    thinking_output_usd: number;
    thinking_input_usd: number;
    ended: number;
    is_brief: boolean;
    model: string;
    effort: string;
    long_ended: number;
    compacted_at: number;
  }

  interface Usage {
    requests: number;
    input_tokens: number;
    cache_read_tokens: number;
    cache_write_tokens: number;
    output_tokens: number;
    cost_usd: number | null;
  }

  type LimitReading = [window_minutes: number | null, resets_at: number | null, percent: number | null, meter?: string, time?: number | null];

  type ActivityPart = [activity: "edit" | "test" | "git" | "delegate" | "run" | "fetch" | "read" | "plan" | "wait" | "answer" | "upkeep" | "", count: number, tokens: number, cost_usd: number | null, unpriced_tokens: number];

  type RequestCharge = [request: number, start: number, end: number, tokens: number, cost_usd: number];

  type Case = [request: number, line?: number, entry?: number | null, tokens?: number, cost_usd?: number, seconds?: number, other_line?: number, tokens_before?: number];

  type Limit = [tokens: number, change_usd: number, compactions: number];

  type EffortStep = [level: string, change_usd: number, sessions: number];

  type NewTask = [started: number, prompt: number, tokens: number];

  interface Change {
    name: string;
    tokens_before: number;
    tokens_after: number;
    cost_before_usd: number | null;
    cost_after_usd: number | null;
    source: string;
  }

  interface Side {
    name: string;
    days: Array<string>;
    sessions: number;
    requests: number;
    models: Array<SideModel>;
    input_tokens: number;
    cache_read_tokens: number;
    output_tokens: number;
    cost_usd: number | null;
    cheapest_usd: number | null;
    dearest_usd: number | null;
    solved: number | null;
    caveats: Array<"unpriced" | "estimated" | "incomplete" | "no_cache_data" | "pooled">;
  }

  interface Cause {
    name: "sessions" | "requests" | "context" | "cache" | "cache_lifetime" | "output" | "prices";
    cost_change_usd: number;
    model: string;
    before: MeanRequest | null;
    after: MeanRequest | null;
  }

  interface Task {
    name: string;
    before: Runs;
    after: Runs;
  }

  type PromptPart = [request: number, requests: number, input_tokens: number, output_tokens: number, cost_usd: number | null, edited_files: Array<number>, tests_passed: number, tests_failed: number, commits: number, pull_requests: Array<number>, wake_up_cost_usd: number | null, carried_cost_usd: number | null, model_seconds: number | null, tool_seconds: number | null, person_seconds: number | null];

  interface SetupPiece {
    label: string;
    heading?: string;
    tokens: number;
    share: number;
    uses?: number;
  }

  type ProjectUse = [project: string, sessions: number, uses: number, input_tokens: number, cost_usd: number | null, unpriced_tokens: number, ended: number | null];

  type LimitStep = [time: number, level: number];

  interface LimitShare {
    session?: number | null;
    prompt?: number;
    title?: string;
    activity?: string;
    points: number | null;
    tokens: number;
    cost_usd: number | null;
    unpriced_tokens?: number;
  }

  interface FiveHours {
    count: number;
    usual_usd: number;
    dearest_usd: number;
    dearest_from: number;
    unpriced_tokens: number;
  }

  interface PlanStep {
    kind: string;
    choice: string;
    finding: number | null;
    harnesses: Array<string>;
    title: string;
    action: string;
    evidence: string;
    risk: string;
    risks_quality: boolean;
    undo: string;
    saving_usd: number | null;
    saving_tokens: number;
    has_settings: boolean;
  }

  type ReplayedBill = [context: string, has_newer_model: boolean, has_other_lifetime: boolean, compactions: number, cost_usd: number, prefix_usd: number, history_usd: number, read_usd: number, missed_usd: number, output_usd: number];

  interface SideModel {
    name: string;
    requests: number;
  }

  interface MeanRequest {
    input_tokens: number;
    cache_read_tokens: number;
    cache_write_tokens: number;
    long_write_tokens: number;
    output_tokens: number;
  }

  interface Runs {
    count: number;
    cost_usd: number | null;
    requests: number;
    seconds: number | null;
    solved: number | null;
    outcome: string;
  }
}
