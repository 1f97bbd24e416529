// The table of records, a page at a time, and the chosen record's path.

const PAGE_ROWS = 50;

class RecordTable {
  constructor(run, onChoice, onFilter) {
    Object.assign(this, { run, onChoice, onFilter, chosen: null });
    const kinds = [
      ["", "all"], ["named", "named in the failure"], ["redone", "with work that was not committed"],
      ...Object.keys(COLOURS).map((outcome) => [outcome, outcome]),
    ];
    byId("outcome").replaceChildren(...kinds.flatMap(([value, words]) => {
      const count = run.matching("", value).length;
      return count || !value ? [new Option(`${words} (${count})`, value)] : [];
    }));
    byId("search").value = "";
    byId("search").oninput = byId("outcome").onchange = () => this.filter();
    byId("previous").onclick = () => this.turnTo(this.first - PAGE_ROWS);
    byId("next").onclick = () => this.turnTo(this.first + PAGE_ROWS);
    this.filter();
  }

  filter() {
    this.indexes = this.run.matching(byId("search").value, byId("outcome").value);
    this.onFilter(this.indexes);
    this.turnTo(0);
  }

  choose(index) {
    this.chosen = index;
    const at = this.indexes.indexOf(index);
    this.turnTo(at < 0 ? this.first : at - (at % PAGE_ROWS));
  }

  turnTo(first) {
    this.first = first;
    const page = this.indexes.slice(first, first + PAGE_ROWS);
    byId("count").textContent =
      page.length ? `${first + 1} to ${first + page.length} of ${this.indexes.length}` : "none";
    byId("previous").disabled = first === 0;
    byId("next").disabled = first + PAGE_ROWS >= this.indexes.length;
    byId("records").replaceChildren(...page.map((index) => this.row(index)));
  }

  row(index) {
    const { place, offset, key, value, time, outcome } = this.run.record(index);
    const cells = [index, place, offset, key, value, `${time} ${dateOf(time)}`.trim()];
    const row = element("tr", index === this.chosen ? "chosen" : "",
      ...cells.map((text) => element("td", "", String(text))), element("td", outcome, outcome));
    row.tabIndex = 0;
    row.onclick = () => {
      this.onChoice(index);
      byId("path").scrollIntoView({ block: "nearest" });
    };
    row.onkeydown = (event) => { if (event.key === "Enter") row.click(); };
    return row;
  }
}

function showPath(run, index, onChoice) {
  const stops = run.path(index);
  const panel = byId("path");
  panel.replaceChildren(element("p", "", `${run.describe(index)}: ${run.shape(index).outcome}`));
  const link = (other) =>
    Object.assign(element("button", "", run.describe(other)), { onclick: () => onChoice(other) });
  let [work, list, last] = ["", null, ""];
  for (const stop of stops) {
    const own = stop.task
      ? `instance ${stop.instance}, task ${stop.task}, ${FATES[stop.fate]}` : "outside the tasks";
    const begins = last !== "waited" && ["read", "waited"].includes(stop.outcome);
    last = stop.outcome;
    if (own !== work || begins) {
      [work, list] = [own, element("ol", stop.fate)];
      panel.append(element("h3", "", work), list);
    }
    const words = stop.words.map((word) => (typeof word === "number" ? link(word) : word));
    const item = element("li", stop.outcome, element("b", "", run.nodes[stop.node].name), " ", ...words);
    item.style.marginLeft = `${stop.depth}em`;
    list.append(item);
  }
  if (stops.length === 0) panel.append("No task has read it.");
  if (run.shape(index).cut) panel.append("… and more; weir replay --explain goes further.");
  markGraph(stops);
}
