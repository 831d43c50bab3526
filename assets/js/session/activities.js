// A session's table of activities. A click on one selects its requests.
import { activitiesIn, activityOf, activityTableView } from "../shared/activities.js";
import { tally } from "../shared/amounts.js";
import { button, byId } from "../shared/dom.js";
import { choiceNote } from "../shared/table.js";
import { narrowingLit, scopeNoteView, selectedRequests } from "./selection.js";
import { sessionView } from "./view.js";

/** @param {SessionData} data @param {Store<SessionState>} store @returns {(view: SessionView) => void} */
export function sessionActivitiesView(data, store) {
  if (!byId("activity-table")) return () => {};
  const drawNote = scopeNoteView("activity");
  if (!data.report.has_placements) {
    const drawWhole = activityTableView(store, data);
    return (view) => {
      drawNote(narrowingLit(view));
      drawWhole(data.requests.flatMap(activitiesIn));
    };
  }
  /** @param {string} activity @param {string} name */
  const toggle = (activity, name) => {
    const isChosen = store.state.activity === activity;
    return button(name, () => store.set({ activity: isChosen ? "" : activity }), {
      class: "link filter",
      "aria-pressed": `${isChosen}`,
      "data-key": `activity ${activity}`,
    });
  };
  const drawTable = activityTableView(store, data, toggle);
  return (selected) => {
    const { state } = selected;
    // Choosing a row leaves the others to choose from.
    const view = state.activity ? sessionView(data, { ...state, activity: "" }) : selected;
    const lit = narrowingLit(view);
    drawNote(lit, [state.activity !== "" && choiceNote("activity")]);
    const parts = selectedRequests(view.included, lit).map(({ request, part }) => ({
      activity: activityOf(request),
      spent: tally([part]),
    }));
    drawTable(parts, { whole: view.spent[state.metric], chosen: state.activity });
  };
}
