// The topology, from left to right, with a row of nodes for each sub-topology.

const NODE = { width: 186, height: 38, across: 212, down: 48 };

function svg(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

// Every node comes after its parents.
function placeNodes(nodes) {
  const columns = nodes.map(() => 0);
  nodes.forEach((node, id) => {
    for (const child of node.children) columns[child] = Math.max(columns[child], columns[id] + 1);
  });
  const places = [];
  let top = 4;
  for (const part of [...new Set(nodes.map((node) => node.part))].sort((a, b) => a - b)) {
    const rows = [];
    nodes.forEach((node, id) => {
      if (node.part !== part) return;
      const row = rows[columns[id]] ?? 0;
      rows[columns[id]] = row + 1;
      places[id] = { x: 14 + columns[id] * NODE.across, y: top + row * NODE.down };
    });
    top += Math.max(...rows.filter(Boolean)) * NODE.down + 10;
  }
  return { places, width: Math.max(...columns) * NODE.across + NODE.width + 40, height: top - 14 };
}

function edge(from, to, kind) {
  const [x1, y1] = [from.x + NODE.width, from.y + NODE.height / 2];
  const [x2, y2] = [to.x, to.y + NODE.height / 2];
  // One that leads back goes through the gap between two rows.
  const way = x2 > x1
    ? `C${x1 + 14},${y1} ${x2 - 14},${y2} ${x2},${y2}`
    : `h8 V${to.y - 5} H${x2 - 10} V${y2} H${x2}`;
  return svg("path", { class: kind, d: `M${x1},${y1} ${way} m-5,-3 l5,3 l-5,3` });
}

function drawGraph(nodes, failure) {
  const { places, width, height } = placeNodes(nodes);
  const edges = nodes.flatMap((node, id) => [
    ...node.children.map((child) => edge(places[id], places[child], "")),
    ...node.looksUp.map((table) => edge(places[table], places[id], "lookup")),
    ...nodes.flatMap((reader, to) => (reader.source && !node.source && reader.topic === node.topic
      ? [edge(places[id], places[to], "topic")] : [])),
  ]);
  const short = (text) => (text.length > 28 ? `${text.slice(0, 14)}…${text.slice(-12)}` : text);
  const boxes = nodes.map((node, id) => {
    const stores = node.stores.length ? `store ${node.stores.join(", ")}` : "";
    const detail = node.topic ? `topic ${node.topic}` : stores;
    const box = svg("g", { transform: `translate(${places[id].x},${places[id].y})` },
      svg("title", {}, `${node.name}\n${detail}`),
      svg("rect", { width: NODE.width, height: NODE.height, rx: node.topic ? 14 : 3 }),
      svg("text", { x: 9, y: detail ? 16 : 23 }, short(node.name.replace(/-0+(?=\d+$)/, "-"))),
      svg("text", { x: 9, y: 30 }, short(detail.replace(/-0+(?=\d+$)/, "-"))));
    const names = [node.name, node.topic, ...node.stores];
    box.classList.toggle("blamed", names.some((name) => name && failure.includes(`'${name}'`)));
    return box;
  });
  const picture = svg("svg", { viewBox: `0 0 ${width} ${height}` }, ...edges, ...boxes);
  picture.style.cssText = `display: block; max-width: ${width}px; min-width: ${width * 0.75}px`;
  byId("graph").replaceChildren(picture);
}

function markGraph(stops) {
  byId("graph").querySelectorAll("g").forEach((box, id) => {
    const here = stops.filter((stop) => stop.node === id);
    box.classList.toggle("reached", here.length > 0);
    for (const outcome of ["held", "diverted", "dropped"]) {
      box.classList.toggle(outcome,
        here.some((stop) => stop.outcome === outcome && stop.fate === "committed"));
    }
  });
}
