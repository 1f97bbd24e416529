// A dot for each record, over one node's windows, stream time and grace.

const GUIDES = { window: "#eef1f4", "stream time": "#1c2530", grace: "#cfe8d5" };

class Scatter extends Plot {
  constructor(run, onChoice) {
    super("scatter", 128);
    Object.assign(this, { run, onChoice, height: 290, chosen: null, shown: [] });
    // Times are drawn as distances from the earliest, which keeps close ones apart however large.
    const times = run.records.map((row) => BigInt(run.texts[row[3]]));
    this.base = times.reduce((a, b) => (b < a ? b : a), times[0] ?? 0n);
    this.times = Float64Array.from(times, (time) => Number(time - this.base));

    const choice = byId("windows");
    choice.replaceChildren(...run.streamTimes.map(({ node, task }, i) =>
      new Option(`${run.nodes[node].name.replace(/-0+(?=\d+$)/, "-")}, task ${task}`, i)));
    choice.hidden = run.streamTimes.length === 0;
    choice.onchange = () => { this.readClock(); this.draw(); };
    this.readClock();
    const present = new Set(run.shapes.map((shape) => shape.outcome));
    showLegend("scatter-legend", {
      ...Object.fromEntries(Object.entries(COLOURS).filter(([name]) => present.has(name))),
      ...(choice.hidden ? {} : GUIDES),
      ...(run.named.size ? { "ringed: named in the failure": "#f3a6a6" } : {}),
    });
    this.setRange(-0.5, Math.max(run.size, 2) - 0.5);
  }

  readClock() {
    const clock = this.run.streamTimes[byId("windows").value];
    this.windows = clock && this.run.nodes[clock.node].windows;
    this.rises = [];
    for (let i = 0, arrived = 0; clock && i < clock.rises.length; i += 2) {
      arrived = Math.max(arrived, clock.rises[i]);
      this.rises.push([arrived, Number(BigInt(clock.rises[i + 1]) - this.base)]);
    }
  }

  filter(indexes) {
    this.shown = indexes;
    this.draw();
  }

  choose(index) {
    this.chosen = index;
    const clocks = this.run.streamTimes;
    const stops = this.run.shape(index).stops;
    const own = clocks.findIndex(({ node, task }) =>
      stops.some((stop) => stop.node === node && stop.task === task));
    if (own >= 0) byId("windows").value = own;
    this.readClock();
    const half = (this.to - this.from) / 2;
    if (index < this.from || index > this.to) this.show(index - half, index + half);
    else this.draw();
  }

  chosenAt() {
    return this.chosen ?? NaN;
  }

  y(time) {
    const y = this.height - 26 - ((time - this.low) / (this.high - this.low)) * (this.height - 34);
    return Math.min(Math.max(y, -20), this.height + 20);
  }

  paint() {
    this.visible = this.shown.filter((index) => index >= this.from && index <= this.to);
    [this.low, this.high] = this.visible.length ? [Infinity, -Infinity] : [0, 0];
    for (const index of this.visible) {
      this.low = Math.min(this.low, this.times[index]);
      this.high = Math.max(this.high, this.times[index]);
    }
    const margin = Math.max((this.high - this.low) * 0.06, 1, this.high * 1e-12);
    this.low -= margin;
    this.high += margin;
    this.clipped(() => {
      if (this.windows) this.paintWindows();
      if (this.windows) this.paintStreamTime();
      this.paintDots();
    });
    const offset = Number(this.base % 1000000000n);
    for (const at of ticks(this.low + offset, this.high + offset, 7)) {
      const time = this.base + BigInt(Math.round(at - offset));
      const date = this.high - this.low > 1e4 && dateOf(time).slice(0, 19).replace("T", " ");
      this.label(date || String(time), this.left - 4, this.y(at - offset), "right");
    }
    this.axis("arrival", String);
  }

  // Aligned windows are stripes. The others depend on the records, so only the chosen one's reach shows.
  paintWindows() {
    const { kind, size, advance } = this.windows;
    const band = (from, to) =>
      this.box(GUIDES.window, this.left, this.y(to), this.width, this.y(from) - this.y(to));
    if (kind !== "aligned") {
      const time = this.times[this.chosen];
      if (this.chosen !== null && kind !== "join") band(time - Number(size), time + Number(size));
      return;
    }
    const step = Number(advance);
    const count = (this.high - this.low) / step;
    if (count > 100) {
      this.label("zoom in to see the windows", this.left + 6, 8);
      return;
    }
    const phase = Number(this.base % (2n * BigInt(advance)));
    const first = Math.floor((this.low + phase) / (2 * step));
    for (let i = 0; i < count / 2 + 2; ++i) {
      const start = (first + i) * 2 * step - phase;
      band(start, start + step);
    }
  }

  // A window has closed once its end is below the band of grace.
  paintStreamTime() {
    const grace = Number(this.windows.grace);
    const line = new Path2D();
    let done = -Infinity;
    this.rises.forEach(([arrived, time], i) => {
      const to = Math.min(this.x(this.rises[i + 1]?.[0] ?? this.most), this.width);
      if (to < this.left || to - done < 0.5) return;
      const from = Math.max(done > 0 ? done : this.x(arrived), 0);
      this.box(GUIDES.grace, from, this.y(time), to - from, this.y(time - grace) - this.y(time));
      line.lineTo(from, this.y(time));
      line.lineTo(to, this.y(time));
      done = to;
    });
    this.pen.strokeStyle = GUIDES["stream time"];
    this.pen.stroke(line);
  }

  // Drops go last, so that nothing hides them; and each spot is painted once.
  paintDots() {
    const size = this.visible.length > 3000 ? 2 : this.visible.length > 200 ? 4 : 8;
    const layers = new Map(Object.keys(COLOURS).map((outcome) => [outcome, new Set()]));
    const rings = new Set();
    for (const index of this.visible) {
      const spot = Math.round(this.x(index)) * 1024 + Math.round(this.y(this.times[index]));
      layers.get(this.run.shape(index).outcome).add(spot);
      if (this.run.named.has(index)) rings.add(spot);
    }
    for (const spot of rings) this.ring(spot >> 10, spot & 1023, size, "#f3a6a6");
    for (const [outcome, spots] of layers) {
      for (const spot of spots) {
        this.box(COLOURS[outcome], (spot >> 10) - size / 2, (spot & 1023) - size / 2, size, size);
      }
    }
    if (this.chosen !== null) this.ring(this.x(this.chosen), this.y(this.times[this.chosen]), 11, "#1c2530");
  }

  ring(x, y, radius, colour) {
    this.pen.strokeStyle = colour;
    this.pen.lineWidth = 2;
    this.pen.beginPath();
    this.pen.arc(x, y, radius, 0, 2 * Math.PI);
    this.pen.stroke();
  }

  recordAt(x, y) {
    let [nearest, least] = [null, 12 ** 2];
    for (const index of this.visible) {
      const distance = (this.x(index) - x) ** 2 + (this.y(this.times[index]) - y) ** 2;
      if (distance < least) [nearest, least] = [index, distance];
    }
    return nearest;
  }

  tipAt(x, y) {
    const index = this.recordAt(x, y);
    return index === null ? "" : `${this.run.describe(index)}: ${this.run.shape(index).outcome}`;
  }

  clickAt(x, y) {
    const index = this.recordAt(x, y);
    if (index !== null) this.onChoice(index);
  }
}
