// The list of runs, and what ties the views of one together.

const headings = JSON.parse(byId("headings").textContent);

function showHeading({ title, status, property, message, remarks }) {
  document.title = `${title}: Weir report`;
  byId("title").textContent = title;
  byId("status").textContent = byId("status").className = status;
  byId("failure").hidden = !property;
  byId("failure").replaceChildren(element("b", "", `${property ?? ""}: `), message ?? "");
  byId("remarks").textContent = remarks.map((remark) => remark.trim()).join("\n");
}

function showRun(number) {
  const heading = headings[number];
  showHeading(heading);
  const source = byId(`run-${number}`);
  const data = source && JSON.parse(source.textContent);
  // Poll loops have a story, and no topology to draw.
  byId("story").hidden = !data?.story;
  byId("story").replaceChildren();
  for (const line of data?.story ?? []) byId("story").append(element("li", "", line));
  byId("run").hidden = !data?.nodes;
  if (!data?.nodes) return;

  const run = new Run(data);
  drawGraph(run.nodes, heading.message ?? "");
  const timeline = new Timeline(run, heading.property);
  const scatter = new Scatter(run, choose);
  const table = new RecordTable(run, choose, (indexes) => scatter.filter(indexes));
  function choose(index) {
    showPath(run, index, choose);
    for (const view of [timeline, scatter, table]) view.choose(index);
  }
  window.onresize = () => { timeline.draw(); scatter.draw(); };

  byId("path").replaceChildren(run.size ? "Choose a record, in the chart or the table." : "There is no input.");
  const notable = ["named", "dropped"].map((kind) => run.matching("", kind)[0]);
  const first = notable.find((index) => index !== undefined);
  if (first !== undefined) choose(first);
}

const runs = byId("runs");
headings.forEach(({ status, title }, i) => runs.append(new Option(`${status}: ${title}`, i)));
runs.hidden = headings.length < 2;
runs.value = Math.max(headings.findIndex(({ status }) => status !== "passed"), 0);
runs.onchange = () => showRun(runs.value);
showRun(runs.value);
