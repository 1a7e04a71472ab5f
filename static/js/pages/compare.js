import { searchBox } from "../graph/search.js";
import { underbar } from "../graph/tools.js";
import { GraphView, nameCard } from "../graph/view.js";
import { api, everything } from "../lib/api.js";
import { fill, h, set } from "../lib/dom.js";
import { arcName, count, when } from "../lib/format.js";
import { button, checkbox, empty, field, fold, notes, section, select } from "../lib/ui.js";
import { pending } from "../lib/work.js";
import { FIGURES } from "../report/figures.js";
import { networkPage } from "../workbench/frame.js";

const GROUPS = [
  ["shared", "plain", "In both"],
  ["reversed", "reversed", "Reversed in B"],
  ["only_first", "first", "Only in A"],
  ["only_second", "second", "Only in B"],
];

function figures(reports) {
  const side = (letter, tone, report, text) =>
    h(
      "p.row.single",
      h("span.badge", { class: tone }, letter),
      h("strong", report ? text(report.network, report) : "No report"),
    );
  return FIGURES.map(({ name, text, meaning }) =>
    h(
      "div.stack.tight",
      h("h3", name),
      h("div.pair", side("A", "evidence", reports[0], text), side("B", "do", reports[1], text)),
      h("p.hint", meaning),
    ),
  );
}

networkPage(async (place, network) => {
  const others = (await everything("/networks")).filter(
    ({ id, status }) => id !== network.id && status === "ready",
  );
  const asked = new URLSearchParams(location.search).get("with");
  const other =
    others.find(({ id }) => id === asked) ??
    others.find(({ dataset }) => dataset && dataset === network.dataset);
  const menu = select(
    others.map(({ id, name, created_at }) => [id, `${name} (${when(created_at)})`]),
    other?.id,
  );
  const compare = () => location.assign(`?with=${menu.value}`);
  if (!other) {
    return fill(
      place,
      empty(
        "network",
        others.length ? "Choose a network to compare with" : "Nothing to compare with yet",
        "Learn a second network, with other options or with what you know, and see here what changed.",
        h("a.button.primary", { href: `/networks/${network.id}/knowledge` }, "Learn another"),
        others.length > 0 && [set(menu, { "aria-label": "Another network" }), button("Compare", compare)],
      ),
    );
  }
  menu.onchange = compare;
  const path = `/networks/${network.id}/comparison/${other.id}`;
  const { graph, reports } = await api.get(path, { title: "Compare" });

  const view = new GraphView({ onNode: (name) => view.select(name) });
  const cards = [
    ...network.nodes.map((node) => nameCard(node, graph.nodes_only_first.includes(node.name) && "only in A")),
    ...graph.nodes_only_second.map((name) => nameCard({ name }, "only in B")),
  ];
  const draw = (groups, keep) =>
    view.show(
      cards,
      groups.flatMap(([key, kind, title]) =>
        graph[key].map(({ from, to }) => ({ from, to, kind, title: `${arcName(from, to)}: ${title}` })),
      ),
      { keep },
    );
  const quality = section();
  fill(
    place,
    h(
      "div.bench",
      h(
        "div.stage",
        h(
          "div.toolbar",
          searchBox(
            view,
            () => [...view.cards.keys()],
            (name) => view.select(name),
          ),
          checkbox("Only the differences", {
            onchange: ({ target }) => draw(GROUPS.slice(target.checked ? 1 : 0), true),
          }),
        ),
        view.element,
        underbar(
          view,
          GROUPS.map(([, kind, title]) => [kind, title]),
          () => `${network.name}-compared`,
        ),
      ),
      h(
        "aside.panel",
        { "aria-label": "Comparison" },
        section(
          null,
          h("h2", "Compare"),
          field("This network (A) against (B)", menu),
          h(
            "p",
            graph.nodes_only_first.length === network.nodes.length
              ? "The networks have no node in common."
              : graph.distance
                ? `The graphs differ in ${count(graph.distance, "arc")}.`
                : "The two graphs are the same.",
          ),
          h(
            "div.stack.tight",
            GROUPS.map(([key, , title]) =>
              fold(
                `${title}: ${graph[key].length}`,
                notes(graph[key].map(({ from, to }) => arcName(from, to))) || h("p.hint", "No arcs."),
              ),
            ),
          ),
        ),
        quality,
      ),
    ),
  );
  draw(GROUPS, false);
  fill(quality, figures(reports));

  // A report that is still being made is filled in when it is ready.
  for (const [index, { id }] of [network, other].entries()) {
    if (reports[index] || !(await api.get(`/networks/${id}`)).has_report) continue;
    while (!reports[index]) {
      const work = await api.get(`/networks/${id}/report`, { query: { wait: 10 } }).catch(() => ({}));
      reports[index] = work.result;
      fill(quality, figures(reports));
      if (!pending(work)) break;
    }
  }
});
