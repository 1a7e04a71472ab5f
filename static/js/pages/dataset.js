import { columnList } from "../dataset/columns.js";
import { encodingChoices } from "../dataset/encodings.js";
import { fileDialog } from "../dataset/settings.js";
import { Knowledge } from "../learn/knowledge.js";
import { draft, Learner, usable } from "../learn/learner.js";
import { api } from "../lib/api.js";
import { $, fill, h, pageData, refill, set } from "../lib/dom.js";
import { count, fontReady, when } from "../lib/format.js";
import { action, button, dataTable, empty, notice, section, select, toast } from "../lib/ui.js";
import { failure, follow, manage, pending } from "../lib/work.js";

const path = `/datasets/${pageData().id}`;
const [content, bench] = [$("#content"), $("#bench")];
const skipped = new Set();
let dataset, learner;

const present = (options) => Object.fromEntries(Object.entries(options).filter(([, value]) => value != null));

/** Read the file again. A refusal is thrown, and leaves the data set as it was. */
async function reread(changes) {
  const options = present({ ...dataset.options, ...changes });
  options.columns = Object.fromEntries(
    Object.entries(options.columns).map(([name, chosen]) => [name, present(chosen)]),
  );
  const work = await api.patch(path, {
    title: "Change how it is read",
    query: { wait: 5 },
    json: { options },
  });
  if (pending(work)) return void settle(work);
  if (work.error) throw new Error(work.error);
  await settle(work);
}

const changeColumn = (name, changes) =>
  reread({
    columns: {
      ...dataset.options.columns,
      [name]: { ...new Map(Object.entries(dataset.options.columns)).get(name), ...changes },
    },
  });

/** Names outside ASCII are spelled anew, so the choices made under them no longer apply. */
const changeEncoding = (encoding) =>
  reread({
    encoding,
    columns: Object.fromEntries(
      Object.entries(dataset.options.columns).filter(([name]) => /^\p{ASCII}*$/u.test(name)),
    ),
  });
const fileButton = () => button("File settings", () => fileDialog(dataset, reread), { "data-key": "file" });

function columnsTab() {
  const sheet =
    dataset.sheets.length > 1 &&
    select(
      dataset.sheets.map((name) => [name, name]),
      dataset.settings.sheet,
      {
        "data-key": "sheet",
        onchange: action(() =>
          reread({ sheet: sheet.value, header_row: null, columns: {} }).finally(
            () => (sheet.value = dataset.settings.sheet),
          ),
        ),
      },
    );
  return [
    h(
      "div.row.between",
      h(
        "div",
        h("h2", "Check the columns"),
        h("p.hint", "Change any that was misread, and untick those that you do not want."),
      ),
      h("div.row.single", sheet && h("label.row.single", "Sheet", sheet), fileButton()),
    ),
    dataset.error && notice(`The last change was not made. ${dataset.error}`, "caution"),
    dataset.file_notes.length > 0 && notice(dataset.file_notes.join(" ")),
    dataset.encodings?.length > 1 && encodingChoices(dataset, changeEncoding),
    columnList(dataset, skipped, () => learner.check(), changeColumn, learner.people.key),
  ];
}

async function previewTab() {
  const preview = await api.get(`${path}/preview`, { title: "Preview" });
  const grid = dataTable("The first rows", preview);
  grid.classList.add("tall");
  return [
    h(
      "div",
      h("h2", "Preview"),
      h(
        "p.hint",
        `The first ${preview.rows.length} of ${count(preview.total, "row")}, as written in the file.`,
      ),
    ),
    grid,
  ];
}

async function showTab() {
  if (!learner) return;
  const tab = ["#preview", "#knowledge"].includes(location.hash) ? location.hash : "#columns";
  for (const link of $(".tabs").children) set(link, { "aria-current": link.hash === tab && "page" });
  const [sheet, { stage, inspector }] = [$("#sheet"), learner.editor];
  sheet.hidden = $("#knowledge-link").hidden = tab === "#knowledge";
  stage.hidden = inspector.hidden = tab !== "#knowledge";
  if (tab === "#knowledge") learner.editor.draw();
  else refill(sheet, tab === "#preview" ? await previewTab() : columnsTab());
}

async function listNetworks() {
  const { items } = await api.get("/networks", { query: { dataset: dataset.id, limit: 8 } });
  const line = ({ id, name, created_at }) =>
    h("li", h("a.grow.clip", { href: `/networks/${id}` }, name), h("span.hint", when(created_at)));
  if (items.length) $("#panel").append(section("Learned from this data set", h("ul.rules", items.map(line))));
}

async function settle(work) {
  if (pending(work)) [content.hidden, bench.hidden] = [false, true];
  Object.assign(dataset, await follow(path, work, content, "Reading the table"));
  [content.hidden, bench.hidden] = [dataset.status === "ready", dataset.status !== "ready"];
  if (bench.hidden)
    return fill(
      content,
      failure(dataset, "Reading the file", fileButton(), h("a.button", { href: "/" }, "Upload another")),
    );
  $("#summary").textContent =
    `${count(dataset.rows, "row")} · ${count(dataset.columns.length, "column")} · ${dataset.filename}`;
  if (!learner) {
    const columns = () => usable(dataset).filter(({ name }) => !skipped.has(name));
    const options = draft() ?? dataset.suggested_options;
    for (const { name } of usable(dataset)) if (options.columns?.includes(name) === false) skipped.add(name);
    learner = new Learner({
      dataset,
      options,
      knowledge: new Knowledge(options),
      columns,
      partial: () => columns().length < usable(dataset).length,
    });
    bench.prepend(learner.editor.stage);
    learner.form.elements.entity.addEventListener("change", () => showTab());
    listNetworks();
  }
  await showTab();
  learner.check();
}

addEventListener("hashchange", () => showTab().catch((error) => toast(error.message, "error")));

try {
  [dataset] = await Promise.all([api.get(path), fontReady()]);
  manage("datasets", dataset);
  await settle(dataset);
} catch (error) {
  fill(content, empty("alert", "This page could not be shown", error.message));
}
