import { api } from "../lib/api.js";
import { $, fill, h, refill } from "../lib/dom.js";
import { count, when } from "../lib/format.js";
import { action, button, empty, notice } from "../lib/ui.js";
import { listItem, pause, pending } from "../lib/work.js";

const PAGE = 10;
const NETWORK_FILE = /\.(bif|xmlbif|xml|net|xdsl)(\.gz)?$/i;
const MODEL_MARK = /"format"\s*:\s*"webbamt"/;

const LISTS = {
  datasets: {
    none: () => empty("table", "No data sets yet", "Tables that you upload are kept here."),
    summary: (item) =>
      item.rows != null && `${count(item.rows, "row")} · ${count(item.column_count, "column")}`,
  },
  networks: {
    none: () => empty("network", "No networks yet", "Learn one from a data set, or import one."),
    summary: (item) =>
      item.node_count != null && `${count(item.node_count, "node")} · ${count(item.arc_count, "arc")}`,
  },
};

function list(kind) {
  const place = $(`#${kind}`);
  let [offset, shown] = [0, ""];
  async function refresh() {
    const { items, total } = await api.get(`/${kind}`, { query: { limit: PAGE, offset } });
    if (!items.length && offset) return turn(-PAGE);
    // Redrawing an unchanged list would take it from under the pointer.
    const state = JSON.stringify([total, items.map(({ id, name, status }) => [id, name, status])]);
    if (state === shown) return items;
    shown = state;
    const line = (item) =>
      listItem(
        kind,
        item,
        h("a.cover.clip", { href: `/${kind}/${item.id}`, "data-key": item.id }, item.name),
        [LISTS[kind].summary(item), when(item.created_at)],
        refresh,
      );
    const step = (label, by, disabled) =>
      button(
        label,
        action(() => turn(by)),
        { class: "quiet", disabled, "data-key": label },
      );
    const pager =
      total > PAGE &&
      h(
        "li",
        h("span.hint.grow", `${offset + 1} to ${offset + items.length} of ${total}`),
        step("Newer", -PAGE, !offset),
        step("Older", PAGE, offset + PAGE >= total),
      );
    refill(place, items.length ? h("ul.list", items.map(line), pager) : LISTS[kind].none());
    return items;
  }
  function turn(by) {
    offset += by;
    return refresh();
  }
  return refresh;
}

async function watch(kind) {
  const refresh = list(kind);
  try {
    while ((await refresh()).some(pending)) await pause(1000);
  } catch (error) {
    fill($(`#${kind}`), notice(error.message, "error"));
  }
}

async function upload(file, isNetwork) {
  if (!file) return;
  const [kind, path, title] = isNetwork
    ? ["networks", "/networks/import", "Import a network"]
    : ["datasets", "/datasets", "Upload a table"];
  fill($("#upload-state"), notice(`Uploading ${file.name}`, "info", h("span.spinner")));
  try {
    location.assign(`/${kind}/${(await api.post(path, { title, form: { file } })).id}`);
  } catch (error) {
    fill($("#upload-state"), notice(error.message, "error"));
  }
  $("#table-file").value = $("#network-file").value = "";
}

/** Tables and models both come as JSON. A model says so near its start. */
async function isModel(file) {
  if (!/\.json(\.gz)?$/i.test(file.name)) return false;
  const packed = /\.gz$/i.test(file.name);
  const bytes = packed ? file.stream().pipeThrough(new DecompressionStream("gzip")) : file.stream();
  const reader = bytes.pipeThrough(new TextDecoderStream()).getReader();
  try {
    return MODEL_MARK.test((await reader.read()).value);
  } catch {
    return false; // The server says what is wrong with the file.
  } finally {
    reader.cancel().catch(() => {});
  }
}

const uploadAny = async (file) => file && upload(file, NETWORK_FILE.test(file.name) || (await isModel(file)));

$("#table-file").onchange = ({ target }) => uploadAny(target.files[0]);
$("#network-file").onchange = ({ target }) => upload(target.files[0], true);
$("#import").onclick = () => $("#network-file").click();

// A file dropped anywhere on the page counts; the browser would otherwise leave the page to show it.
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    event.preventDefault();
    $(".drop").classList.toggle("over", type === "dragover");
    if (type === "drop") uploadAny(event.dataTransfer.files[0]);
  });
}

for (const opener of document.querySelectorAll("[data-example]")) {
  opener.onclick = action(async () => {
    const dataset = await api.post(`/examples/${opener.dataset.example}`, { title: "Open an example" });
    location.assign(`/datasets/${dataset.id}`);
  });
}

Object.keys(LISTS).forEach(watch);
