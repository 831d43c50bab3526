// Sums over the report's placements. The rates are given; nothing here decides a price.
import { agentKey, entries, report, requests, streams } from "./data.js";

/** @typedef {(entry: number, usd: number, tokens: number, sends: number) => void} Collect */
/** @typedef {(request: number) => RateStep[] | null} Steps What each request charges, or null to leave it out. */

const PER_MILLION = 1e-6;
/** @type {RatesRow} */
const noRates = { fresh: 0, cache_write: 0, long_write: 0, cache_read: 0, output: 0 };

/** @param {RequestRow} request */
export const ratesOf = (request) => (request.rates === undefined ? noRates : report.rates[request.rates]);

/** A context's stretches in order, each with where it ends. @param {RequestRow} request */
export function stretches(request) {
  const read = request.cache_read_tokens;
  return /** @type {const} */ ([
    ["cache_read", read],
    ["long_write", read + (request.long_write_tokens ?? 0)],
    ["cache_write", read + request.cache_write_tokens],
    ["fresh", request.input_tokens],
  ]);
}

/** What a request's context was billed; with `lessTrip`, without the part that a finding claims as a trip.
 * @param {number} index @returns {RateStep[]} */
export function billedSteps(index, lessTrip = false) {
  const request = requests[index];
  const rates = ratesOf(request);
  const isTrip = lessTrip && request.trip;
  return stretches(request).map(([bucket, offset], place, all) => {
    const above = place + 1 < all.length ? rates[all[place + 1][0]] : isTrip ? rates.cache_read : 0;
    return { offset, cost: (rates[bucket] - above) * PER_MILLION, tokens: bucket === "fresh" && !isTrip ? 1 : 0 };
  });
}

/** Pass a request's output and fees to `collect`. @param {number} index @param {Collect} collect */
function collectWritten(index, collect) {
  const request = requests[index];
  const { wrote = [], fee_entry: feeEntry } = request;
  const rate = ratesOf(request).output * PER_MILLION;
  for (let at = 0; at < wrote.length; at += 2) collect(wrote[at], wrote[at + 1] * rate, wrote[at + 1], 0);
  if (feeEntry !== undefined) collect(feeEntry, request.costs[4], 0, 0);
}

/**
 * Charge one agent's blocks. A step is noted on the topmost block wholly below it, and handed down when that block
 * leaves, so the work grows with requests plus placements.
 * @param {number[]} stream @param {Steps} stepsOf @param {Collect} collect
 */
export function replay(stream, stepsOf, collect, withOutput = true) {
  const stack = [{ entry: -1, cost: 0, tokens: 0, sends: 0 }];
  const ends = [0];
  /** @param {number} keep */
  const settle = (keep) => {
    for (let top = stack.length - 1; top > keep; top--) {
      const [block, below, size] = [stack[top], stack[top - 1], ends[top] - ends[top - 1]];
      collect(block.entry, block.cost * size, block.tokens * size, block.sends);
      below.cost += block.cost;
      below.tokens += block.tokens;
      below.sends += block.sends;
    }
    stack.length = ends.length = Math.min(stack.length, keep + 1);
  };
  for (const index of stream) {
    const { keep = 0, placed = [] } = requests[index];
    settle(keep);
    for (let at = 0; at < placed.length; at += 2) {
      stack.push({ entry: placed[at], cost: 0, tokens: 0, sends: 0 });
      ends.push(ends[ends.length - 1] + placed[at + 1]);
    }
    const steps = stepsOf(index);
    if (!steps) continue;
    stack[stack.length - 1].sends += 1;
    for (const { offset, cost, tokens } of steps) {
      const whole = d3.bisectRight(ends, offset) - 1;
      const part = offset - ends[whole];
      stack[whole].cost += cost;
      stack[whole].tokens += tokens;
      if (part && stack[whole + 1]) collect(stack[whole + 1].entry, cost * part, tokens * part, 0);
    }
    if (withOutput) collectWritten(index, collect);
  }
  settle(0);
}

/** @param {Steps} stepsOf @returns {EntrySums} */
export function sumByEntry(stepsOf, withOutput = true) {
  const [usd, tokens, sends] = [0, 1, 2].map(() => new Float64Array(entries.length));
  /** @type {Collect} */
  const collect = (entry, cost, count, times) => {
    usd[entry] += cost;
    tokens[entry] += count;
    sends[entry] += times;
  };
  if (report.has_placements) {
    for (const stream of streams.values()) replay(stream, stepsOf, collect, withOutput);
  } else if (withOutput) {
    for (const each of entries)
      collect(each.id, each.cost_usd ?? 0, each.input_tokens + each.output_tokens, each.times_sent);
  }
  return { usd, tokens, sends };
}

/** Call `visit` for each of an agent's requests, with a function that gives the weighted tokens below an offset.
 * @param {number[]} stream @param {ArrayLike<number>} weights
 * @param {(request: number, below: (offset: number) => number) => void} visit */
export function walkWeighted(stream, weights, visit) {
  const [ends, weighted] = [[0], [0]];
  /** @param {number} offset */
  const below = (offset) => {
    const at = d3.bisectRight(ends, offset) - 1;
    if (offset === ends[at] || at + 1 === ends.length) return weighted[at];
    return weighted[at] + ((weighted[at + 1] - weighted[at]) * (offset - ends[at])) / (ends[at + 1] - ends[at]);
  };
  for (const index of stream) {
    const { keep = 0, placed = [] } = requests[index];
    ends.length = weighted.length = Math.min(ends.length, keep + 1);
    for (let at = 0; at < placed.length; at += 2) {
      ends.push(ends[ends.length - 1] + placed[at + 1]);
      weighted.push(weighted[weighted.length - 1] + placed[at + 1] * weights[placed[at]]);
    }
    visit(index, below);
  }
}

/** @returns {RequestSums} */
export function noRequestSums() {
  const [usd, tokens, input] = [0, 1, 2].map(() => new Float64Array(requests.length));
  return { usd, tokens, input };
}

/** What these shares of the entries cost in each request.
 * @param {ArrayLike<number>} weights @param {Steps} stepsOf @returns {RequestSums} */
export function sumByRequest(weights, stepsOf) {
  const { usd, tokens, input } = noRequestSums();
  for (const stream of streams.values()) {
    walkWeighted(stream, weights, (index, below) => {
      const steps = stepsOf(index);
      if (!steps) return;
      for (const step of steps) {
        const size = below(step.offset);
        usd[index] += step.cost * size;
        input[index] += step.tokens * size;
      }
      tokens[index] = input[index];
      collectWritten(index, (entry, cost, count) => {
        usd[index] += cost * weights[entry];
        tokens[index] += count * weights[entry];
      });
    });
  }
  return { usd, tokens, input };
}

/** A request's context in order, and that of its agent's request before. @param {number} index */
export function contextsAt(index) {
  /** @type {{entry: Entry, size: number}[]} */
  const now = [];
  let before = now;
  for (const each of streams.get(agentKey(requests[index])) ?? []) {
    if (each > index) break;
    if (each === index) before = [...now];
    const { keep = 0, placed = [] } = requests[each];
    now.length = Math.min(now.length, keep);
    for (let at = 0; at < placed.length; at += 2) now.push({ entry: entries[placed[at]], size: placed[at + 1] });
  }
  return { before, now };
}
