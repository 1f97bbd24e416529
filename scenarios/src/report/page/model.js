// The data that run_data.cpp writes. Text reaches the page only through text nodes.

const byId = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

const COLOURS = {
  written: "#2166b5", stored: "#4aa3a2", stopped: "#9aa5b1", unread: "#d0d6dd",
  uncommitted: "#8e44ad", held: "#e0a020", diverted: "#e8710a", dropped: "#c62828", failed: "#5d1010",
};
const FATES = { committed: "committed", rolled_back: "rolled back", uncommitted: "not committed" };

// A time is a string of up to 19 digits. One that may be a date is also given as such.
function dateOf(time) {
  const millis = Number(time);
  return millis >= 1e11 && millis < 1e14 ? new Date(millis).toISOString() : "";
}

function parseShape(text) {
  const [head, ...lines] = text.split("\n");
  const [outcome, cut] = head.split("|");
  const stops = lines.map((line) => {
    const [node, depth, kind, fate, instance, task, pattern] = line.split("|");
    return { node: +node, depth: +depth, outcome: kind, fate, instance: +instance, task, pattern };
  });
  return { outcome, cut: cut !== "", stops, redone: stops.some((stop) => stop.fate !== "committed") };
}

class Run {
  constructor(data) {
    Object.assign(this, data);
    this.shapes = data.shapes.map(parseShape);
    this.named = new Set(data.named);
    this.size = data.records.length;
  }

  shape(index) {
    return this.shapes[this.records[index][0]];
  }

  record(index) {
    const [, key, value, time, place, offset, moment] = this.records[index];
    const texts = this.texts;
    return {
      key: texts[key], value: texts[value], time: texts[time], place: texts[place], offset, moment,
      outcome: this.shape(index).outcome,
    };
  }

  describe(index) {
    const { key, value, time, place, offset } = this.record(index);
    return `${key} = ${value} with time ${time} (${place}, offset ${offset})`;
  }

  // Each stop's words are strings, and the numbers of the records that it refers to.
  path(index) {
    const rest = this.records[index].slice(7).map((text) => this.texts[text]);
    return this.shape(index).stops.map((stop) => ({
      ...stop,
      words: stop.pattern.split(/(\{r?\})/).map((part) => {
        if (part === "{r}") return Number(rest.shift());
        return part === "{}" ? rest.shift() : part;
      }),
    }));
  }

  matching(search, outcome) {
    const found = search ? this.texts.map((text) => text.includes(search)) : null;
    const fits = (index) => {
      if (outcome === "named") return this.named.has(index);
      if (outcome === "redone") return this.shape(index).redone;
      return !outcome || this.shape(index).outcome === outcome;
    };
    const indexes = [];
    this.records.forEach(([, key, value], index) => {
      if ((!found || found[key] || found[value]) && fits(index)) indexes.push(index);
    });
    return indexes;
  }
}
