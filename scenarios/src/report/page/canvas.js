// A canvas whose horizontal axis can be zoomed and dragged.

function showLegend(id, colours) {
  byId(id).replaceChildren(...Object.entries(colours).map(([name, colour]) => {
    const swatch = element("i");
    swatch.style.background = colour;
    return element("span", "", swatch, name);
  }));
}

// Round whole numbers from `low` to `high`, about `count` of them.
function ticks(low, high, count) {
  const rough = Math.max((high - low) / count, 1);
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find((factor) => factor * unit >= rough * 0.999);
  const first = Math.ceil(low / step);
  return Array.from({ length: count + 1 }, (_, i) => (first + i) * step).filter((at) => at <= high);
}

// A subclass has paint(), tipAt(x, y), and perhaps clickAt(x, y).
class Plot {
  constructor(id, left) {
    this.canvas = byId(id);
    this.pen = this.canvas.getContext("2d");
    this.left = left;
    const button = (text, label, onclick) =>
      Object.assign(element("button", "", text), { onclick, title: label });
    byId(`${id}-zoom`).replaceChildren(
      button("+", "Zoom in, or use Ctrl and the wheel; drag to move", () => this.zoom(0.5, this.focus())),
      button("−", "Zoom out", () => this.zoom(2, this.focus())),
      button("all", "Show all", () => this.show(this.least, this.most)));
    this.listen();
  }

  listen() {
    const canvas = this.canvas;
    const tip = byId("tip");
    let drag = null;
    canvas.onwheel = (event) => {
      if (!event.ctrlKey) return;
      event.preventDefault();
      this.zoom(event.deltaY < 0 ? 0.7 : 1 / 0.7, this.valueAt(event.offsetX));
    };
    canvas.onpointerdown = (event) => {
      drag = { x: event.offsetX, from: this.from, span: this.to - this.from, moved: false };
    };
    canvas.onpointermove = (event) => {
      if (drag && event.buttons && (drag.moved || Math.abs(event.offsetX - drag.x) > 3)) {
        drag.moved = true;
        const from = drag.from - ((event.offsetX - drag.x) / this.reach) * drag.span;
        this.show(from, from + drag.span);
        return;
      }
      tip.textContent = this.tipAt(event.offsetX, event.offsetY);
      tip.hidden = !tip.textContent;
      tip.style.left = `${Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 4)}px`;
      tip.style.top = `${event.clientY + 14}px`;
    };
    canvas.onpointerleave = () => { tip.hidden = true; };
    canvas.onclick = (event) => {
      if (!drag?.moved) this.clickAt?.(event.offsetX, event.offsetY);
      drag = null;
    };
  }

  // Where the buttons zoom: at the chosen record, if that is in view.
  focus() {
    const at = this.chosenAt();
    return at >= this.from && at <= this.to ? at : (this.from + this.to) / 2;
  }

  setRange(least, most) {
    Object.assign(this, { least, most });
    this.show(least, most);
  }

  zoom(factor, at) {
    this.show(at - (at - this.from) * factor, at + (this.to - at) * factor);
  }

  show(from, to) {
    const span = Math.min(Math.max(to - from, 2), this.most - this.least);
    this.from = Math.min(Math.max(from, this.least), this.most - span);
    this.to = this.from + span;
    this.draw();
  }

  x(value) {
    return this.left + ((value - this.from) / (this.to - this.from)) * this.reach;
  }

  valueAt(x) {
    return this.from + ((x - this.left) / this.reach) * (this.to - this.from);
  }

  draw() {
    this.canvas.style.height = `${this.height}px`;
    this.width = this.canvas.clientWidth;
    this.reach = this.width - this.left - 10;
    this.canvas.width = this.width * devicePixelRatio;
    this.canvas.height = this.height * devicePixelRatio;
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.pen.font = "11px system-ui, sans-serif";
    this.pen.textBaseline = "middle";
    this.paint();
  }

  clipped(paint) {
    this.pen.save();
    this.pen.beginPath();
    this.pen.rect(this.left, 0, this.width - this.left, this.height - 18);
    this.pen.clip();
    paint();
    this.pen.restore();
  }

  box(colour, x, y, width, height) {
    this.pen.fillStyle = colour;
    this.pen.fillRect(x, y, width, height);
  }

  label(text, x, y, align = "left", colour = "#56626f") {
    this.pen.fillStyle = colour;
    this.pen.textAlign = align;
    this.pen.fillText(text, x, y);
  }

  axis(name, words) {
    this.label(name, 0, this.height - 8);
    for (const at of ticks(Math.max(this.from, 0), this.to, Math.max(2, Math.floor(this.reach / 130)))) {
      const x = this.x(at);
      this.box("#9aa5b1", x, this.height - 19, 1, 4);
      this.label(words(at), x, this.height - 8, x > this.width - 60 ? "right" : "center");
    }
  }
}
