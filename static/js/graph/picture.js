// A graph as a file that stands alone.

import { s, saveBlob, set } from "../lib/dom.js";
import { fileName, textWidth } from "../lib/format.js";
import { arcSample } from "./arcs.js";

const PAINT = [
  "fill",
  "fill-opacity",
  "stroke",
  "stroke-width",
  "stroke-dasharray",
  "stroke-linejoin",
  "opacity",
];
const TYPE = ["font-size", "font-weight", "text-anchor"];
const MARGIN = 24;
const MOST_PIXELS = 16e6; // The largest canvas that every browser allows.

/** The key to the arcs and what is left out, in lines under the graph. */
function caption(view, key) {
  const box = view.world.getBBox();
  let [x, y] = [0, 0];
  const entry = ([kind, text]) => {
    const indent = kind ? 28 : 0;
    const width = indent + textWidth(text, "11px");
    if (x > 0 && (!kind || x + width > box.width)) [x, y] = [0, y + 18];
    const transform = `translate(${box.x + x} ${box.y + box.height + MARGIN + y})`;
    x += width + 18;
    return s("g", { transform }, kind && arcSample(kind), s("text.soft", { x: indent, y: 8 }, text));
  };
  return s("g", [...key, ...view.omissions.map((text) => [null, text])].map(entry));
}

/** The page's style sheets do not travel with the file, so what they computed is written as attributes. */
function styledCopy(group) {
  const copy = set(group.cloneNode(true), { transform: null });
  const twins = copy.querySelectorAll("*");
  group.querySelectorAll("*").forEach((element, index) => {
    const twin = set(twins[index], { class: null, style: null, tabindex: null, role: null });
    if (element.matches(".reach, .handle, .pad, .halo, .track")) return twin.remove();
    if (element.matches("title")) return;
    const style = getComputedStyle(element);
    const names = element.matches("g") ? ["opacity"] : element.matches("text") ? ["fill", ...TYPE] : PAINT;
    for (const name of names) twin.setAttribute(name, style.getPropertyValue(name));
  });
  return copy;
}

function standalone(view, key) {
  // The caption is on the page just long enough to be styled and measured.
  const legend = view.world.appendChild(caption(view, key));
  const [copy, box] = [styledCopy(view.world), view.world.getBBox()];
  legend.remove();
  const [x, y, width, height] = [
    box.x - MARGIN,
    box.y - MARGIN,
    box.width + 2 * MARGIN,
    box.height + 2 * MARGIN,
  ].map(Math.round);
  const svg = s(
    "svg",
    {
      viewBox: `${x} ${y} ${width} ${height}`,
      width,
      height,
      "font-family": "Inter, Helvetica, Arial, sans-serif",
    },
    s("rect", { x, y, width, height, fill: getComputedStyle(document.body).backgroundColor }),
    copy,
  );
  return { text: new XMLSerializer().serializeToString(svg), width, height };
}

export function saveSvg(view, key, name) {
  saveBlob(new Blob([standalone(view, key).text], { type: "image/svg+xml" }), fileName(name, "svg"));
}

export async function savePng(view, key, name) {
  const { text, width, height } = standalone(view, key);
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(text)}`;
  await image.decode();
  const zoom = Math.min(2, Math.sqrt(MOST_PIXELS / (width * height)));
  const canvas = new OffscreenCanvas(Math.floor(width * zoom), Math.floor(height * zoom));
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  saveBlob(await canvas.convertToBlob(), fileName(name, "png"));
}
