// A lane for each instance: its state, its transactions, and a row for each task that it ever had.

const BARS = {
  "opening a task": "#d0d6dd", restoring: "#e0a020", "owns the task": "#8db8e8",
  committed: "#23794a", "rolled back": "#8e44ad", "not committed": "#c9a7d8",
  "paused or cut off": "#56626f", fault: "#c62828",
};
const PHASES = { opened: "opening a task", restoring: "restoring", started: "owns the task" };
const ROW = 14;

class Timeline extends Plot {
  constructor(run, failure) {
    super("timeline", 150);
    Object.assign(this, run.timeline, { run, failure, chosen: null, rows: [] });
    this.end = this.moments + 1;
    this.addRow("steps and brokers", [
      ...this.steps.map(([at, words], step) =>
        ({ from: at, mark: words, colour: "#56626f", tip: `steps[${step}] ${words}` })),
      ...this.marksOf(-1),
    ].sort((a, b) => a.from - b.from), true);
    const instances = new Set(this.incidents.map(([, instance]) => instance));
    instances.delete(-1);
    for (const instance of [...instances].sort((a, b) => a - b)) this.addLane(instance);
    this.height = this.rows.at(-1).y + ROW + 24;
    showLegend("timeline-legend", BARS);
    this.listIncidents();
    byId("axis").onchange = () => this.setAxis();
    this.setAxis();
  }

  addRow(name, items, leads = false) {
    const y = this.rows.length ? this.rows.at(-1).y + ROW + (leads ? 7 : 0) : ROW + 2;
    this.rows.push({ name, items, leads, y });
  }

  marksOf(instance) {
    const isCalm = (before, after) => before !== "running" || after === "stopping";
    return this.incidents.filter(([, whose]) => whose === instance).map(([at, , words, before, after]) =>
      ({ from: at, mark: words, colour: isCalm(before, after) ? "#56626f" : BARS.fault, tip: words }));
  }

  addLane(instance) {
    const own = this.incidents.filter(([, whose]) => whose === instance);
    const next = (from, matches) =>
      own.find(([at, , , before, after]) => at > from && matches(before, after))?.[0] ?? this.end;
    const death = (from) => next(from, (_, after) => after === "not running");
    const states = own.flatMap(([from, , words, before, after]) => {
      if (before === "not running") return [{ from, to: death(from), colour: "#eef1f4", tip: "up" }];
      if (after !== "paused" && after !== "disconnected") return [];
      const to = Math.min(death(from), next(from, (left) => left === after));
      return [{ from, to, colour: BARS["paused or cut off"], thin: true, tip: words }];
    });
    this.addRow(`instance ${instance}`, [...states, ...this.marksOf(instance)], true);

    this.addRow(this.transactional ? "transactions" : "commits", this.attempts
      .filter(([, , whose]) => whose === instance)
      .map(([from, to, , fate, read, written]) => ({
        from, to: Math.min(to, death(from)), colour: BARS[FATES[fate]],
        tip: `${FATES[fate]}: ${read} read, ${written} written`,
      })));

    const tasks = new Map();
    for (const [from, whose, task, phase] of this.moves) {
      if (whose !== instance) continue;
      if (!tasks.has(task)) tasks.set(task, []);
      const last = tasks.get(task).at(-1);
      if (last) last.to = Math.min(last.to, from);
      if (phase === "closed") continue;
      tasks.get(task).push({ from, to: death(from), colour: BARS[PHASES[phase]], tip: PHASES[phase] });
    }
    const inOrder = [...tasks.keys()].sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
    for (const task of inOrder) this.addRow(`task ${task}`, tasks.get(task));
  }

  listIncidents() {
    const verbs = { opened: "opens", restoring: "restores", started: "starts", closed: "closes" };
    const lines = [
      ...this.incidents.map(([at, who, words]) =>
        [at, `${who < 0 ? "brokers" : `instance ${who}`}: ${words}`]),
      ...this.moves.map(([at, who, task, phase]) => [at, `instance ${who}: ${verbs[phase]} task ${task}`]),
    ].sort((a, b) => a[0] - b[0]);
    const list = byId("incidents");
    list.replaceChildren();
    for (const [at, words] of lines) {
      list.append(Object.assign(element("li", "", `${words}, at ${this.clockAt(at)} ms`), { value: at }));
    }
  }

  clockAt(moment) {
    let [low, high] = [0, this.clock.length];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if (this.clock[middle][0] <= moment) low = middle;
      else high = middle;
    }
    return this.clock[low]?.[1] ?? "0";
  }

  setAxis() {
    this.byClock = byId("axis").value === "clock";
    this.setRange(0, Math.max(this.position(this.end), 2) * 1.01);
  }

  position(moment) {
    return this.byClock ? Number(this.clockAt(moment)) : moment;
  }

  choose(index) {
    this.chosen = this.run.record(index).moment || null;
    this.draw();
  }

  chosenAt() {
    return this.chosen === null ? NaN : this.position(this.chosen);
  }

  extent(item) {
    const from = this.x(this.position(item.from));
    const to = item.to ? Math.min(this.x(this.position(item.to)) - 1, this.width) : from;
    return [Math.max(from, 0), Math.max(to, from + 2)];
  }

  paint() {
    for (const row of this.rows) {
      if (row.leads) this.box("#d9dee4", 0, row.y - 4, this.width, 1);
      this.label(row.name, row.leads ? 0 : 12, row.y + ROW / 2, "left", row.leads ? "#1c2530" : undefined);
      this.clipped(() => this.paintRow(row));
    }
    this.clipped(() => {
      if (this.chosen !== null) this.rule(this.chosen, "#2166b5", "");
      if (this.failure) this.rule(this.end, BARS.fault, `failure: ${this.failure}`);
    });
    this.axis(this.byClock ? "wall clock" : "event (wall clock)",
      (at) => (this.byClock ? `${at} ms` : `${at} (${this.clockAt(at)} ms)`));
  }

  paintRow({ items, y }) {
    const marks = items.filter((item) => "mark" in item);
    for (const item of items) {
      const [from, to] = this.extent(item);
      if (to < this.left || from > this.width) continue;
      this.box(item.colour, from, y + (item.thin ? ROW - 3 : 1), to - from, item.thin ? 3 : ROW - 2);
    }
    // A mark's words are cut to the room before the next mark, or else put before it.
    let used = this.left;
    marks.forEach((item, i) => {
      if (!item.mark) return;
      const [from] = this.extent(item);
      const room = (marks[i + 1] ? this.extent(marks[i + 1])[0] : this.width) - from - 8;
      const width = this.pen.measureText(item.mark).width;
      if (width > room && from - 4 - width > used) {
        this.label(item.mark, from - 3, y + ROW / 2, "right", item.colour);
        used = from + 4;
        return;
      }
      const letters = Math.floor((item.mark.length * room) / width);
      const words = width <= room ? item.mark : `${item.mark.slice(0, letters - 2)}…`;
      if (width <= room || letters > 6) this.label(words, from + 5, y + ROW / 2, "left", item.colour);
      used = from + 8 + Math.min(width, room);
    });
  }

  rule(moment, colour, words) {
    const x = this.x(this.position(moment));
    this.box(colour, x, 0, 2, this.height);
    const early = x < this.width / 2;
    this.label(words, x + (early ? 6 : -4), 6, early ? "left" : "right", colour);
  }

  tipAt(x, y) {
    const row = this.rows.find((each) => y >= each.y && y < each.y + ROW);
    const near = (row?.items ?? []).filter((item) => {
      const [from, to] = this.extent(item);
      return x >= from - 3 && x <= to + 3;
    });
    return near.slice(-6).map((item) =>
      `${row.name}: ${item.tip} (event ${item.from}, ${this.clockAt(item.from)} ms)`).join("\n");
  }
}
