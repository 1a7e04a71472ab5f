// The workbench: a network's cards, the scenario that they answer, and the panel beside them.

import { searchBox, strengthSlider, underbar } from "../graph/tools.js";
import { GraphView } from "../graph/view.js";
import { api } from "../lib/api.js";
import { $, fill, h, refill, set } from "../lib/dom.js";
import { button, iconButton, notice, section, segments, toast } from "../lib/ui.js";
import { arcTitle } from "./arcs.js";
import { compactCard, fullCard } from "./cards.js";
import { openDirections, rangeOf } from "./directions.js";
import { nodePanel } from "./node-panel.js";
import { about, movers, scenarioSummary } from "./overview.js";
import { isRange, Scenario } from "./scenario.js";

const MOST_FULL_CARDS = 25;
const CAUSAL =
  "Learned arcs need not be causal. An intervention tells what would happen only if they are, so add what you know about their directions first.";
const HINTS = {
  evidence:
    "Click a state to observe it, and again to retract it. On a curve, click for a value or drag for a range. Click a name to open its node.",
  compact: "Click a node, or find it by name, to open it and give it a state or a value.",
  do: "Click a state or a curve to set it. The node is cut from its parents, so only what follows from it changes.",
};

export class Bench {
  mode = "evidence";
  /** The scenario that the cards show, and the one that was last asked for. */
  scenario = new Scenario();
  wanted = this.scenario;
  #panel = null;
  #request = null;

  chooser = {
    state: (node, state, several) => this.ask(this.wanted.toggle(node, this.mode, state, several)),
    value: (node, value) => {
      if (this.mode === "do" && isRange(value)) {
        this.#paint();
        return toast("An intervention sets one value. Switch to Observe for a range.");
      }
      this.ask(
        value == null ? this.wanted.without(node.name) : this.wanted.with(node.name, this.mode, value),
      );
    },
  };

  /** `prior` is the answer without evidence. */
  constructor(place, network, prior) {
    Object.assign(this, {
      network,
      prior,
      answer: prior,
      nodes: new Map(network.nodes.map((node) => [node.name, node])),
    });
    this.view = new GraphView({ onNode: this.open });
    this.parts = {
      hint: h("p.hint"),
      caution: h("div.stack"),
      summary: h("div.stack", { "aria-live": "polite" }),
      directions: h("div.stack.directions"),
      movers: section(),
      top: h("div"),
      rest: h("div"),
      banner: h("p.banner"),
    };
    this.overview = h("div", this.parts.movers, about(network));
    this.size = segments(
      "Cards",
      [
        ["full", "Full"],
        ["compact", "Compact"],
      ],
      "full",
      (size) => this.#draw(size),
    );
    this.slider = strengthSlider(this.view, network);
    const modes = segments(
      "What a click does",
      [
        ["evidence", "Observe", "eye"],
        ["do", "Intervene", "bolt"],
      ],
      this.mode,
      (mode) => this.#setMode(mode),
    );
    const key = [
      ["plain", network.arcs.some((arc) => arc.strength != null) ? "Wider is stronger" : "Arc"],
      network.arcs.some((arc) => !arc.settled) && ["unsettled", "Unsettled"],
      ["cut", "Cut by intervening"],
    ];
    fill(
      place,
      h(
        "div.bench",
        h(
          "div.stage",
          h(
            "div.toolbar",
            modes,
            searchBox(this.view, () => [...this.nodes.keys()], this.open),
            this.slider,
            this.size,
          ),
          this.parts.banner,
          this.view.element,
          underbar(this.view, key, () => network.name),
        ),
        h(
          "aside.panel",
          {
            "aria-label": "Details",
            tabindex: 0,
            onkeydown: (event) => event.key === "Escape" && this.open(null, event),
          },
          this.parts.top,
          h(
            "section.stack.scenario",
            h("h2", "What if"),
            this.parts.hint,
            this.parts.caution,
            this.parts.summary,
          ),
          this.parts.rest,
          this.overview,
        ),
      ),
    );
  }

  /** Show what the address asks for, or else the outcome. */
  async start() {
    const query = new URLSearchParams(location.search);
    let scenario = this.scenario;
    try {
      scenario = Scenario.fromAddress();
    } catch {
      toast("The scenario in this address is damaged, so it is left out.", "error");
    }
    this.focusOn(this.nodes.has(query.get("focus")) ? query.get("focus") : null);
    const node = query.get("node") ?? (query.has("focus") ? null : this.network.options?.outcome);
    if (this.nodes.has(node)) this.open(node);
    if (scenario.size) await this.ask(scenario);
  }

  /** Ask about a scenario. If it has no answer, the cards stay as they are. */
  async ask(scenario) {
    this.#request?.abort();
    const { signal } = (this.#request = new AbortController());
    this.wanted = scenario;
    set(this.view.element, { "aria-busy": "true" });
    fill($("#toasts"));
    try {
      this.answer = scenario.size
        ? await api.post(`/networks/${this.network.id}/query`, { title: "Ask", json: scenario.body, signal })
        : this.prior;
      this.scenario = scenario;
    } catch (error) {
      if (signal.aborted) return;
      this.wanted = this.scenario;
      toast(error.message, "error");
    }
    set(this.view.element, { "aria-busy": null });
    this.#paint();
  }

  clear() {
    this.ask(new Scenario());
  }

  /** Show a node in the panel, or with null the overview. From the keyboard, the focus follows. */
  open = (name, event) => {
    const before = this.view.selected;
    if (name != null && !this.view.cards.has(name)) this.focusOn(name);
    this.view.select(name);
    this.#panel = name == null ? null : nodePanel(this.nodes.get(name), this);
    fill(this.parts.top, this.#panel?.top);
    fill(this.parts.rest, this.#panel?.rest);
    this.overview.hidden = name != null;
    this.#paintPanel();
    if (event && !event.pointerType) (this.#panel?.heading ?? this.view.cards.get(before)?.handle)?.focus();
    else if (event) this.#panel?.top.scrollIntoView({ block: "nearest" });
  };

  /** Draw only a node with its parents and children, or with null the whole network. */
  focusOn(name) {
    this.view.centre = name;
    this.slider?.toggleAttribute("hidden", name != null);
    const back = button("Show the whole network", () => this.focusOn(null), { class: "link" });
    fill(this.parts.banner, name != null && [h("strong", name), " and its neighbours. ", back]);
    this.#draw();
  }

  #draw(size) {
    const { arcs, nodes } = this.network;
    const { centre } = this.view;
    const drawn = arcs.filter((arc) => centre == null || arc.from === centre || arc.to === centre);
    const near = new Set([centre, ...drawn.flatMap((arc) => [arc.from, arc.to])]);
    const shown = nodes.filter((node) => centre == null || near.has(node.name));
    size ??= shown.length > MOST_FULL_CARDS ? "compact" : "full";
    $(`[value=${size}]`, this.size).checked = true;
    const cards = shown.map((node) => (size === "full" ? fullCard(node, this.chooser) : compactCard(node)));
    this.view.show(
      cards,
      drawn.map((arc) => ({ ...arc, title: arcTitle(arc) })),
    );
    this.#paint();
    this.#hint();
  }

  #hint() {
    this.parts.hint.textContent = HINTS[$("[value=compact]", this.size).checked ? "compact" : this.mode];
  }

  #setMode(mode) {
    this.mode = mode;
    this.#hint();
    const warn =
      mode === "do" && this.network.source === "learned" && !localStorage.getItem("causal-warning");
    fill(
      this.parts.caution,
      warn &&
        notice(
          CAUSAL,
          "caution",
          iconButton("close", "Dismiss", () => fill(this.parts.caution)),
        ),
    );
    if (warn) localStorage.setItem("causal-warning", "shown");
  }

  #reading(name) {
    return [
      { ...this.answer.marginals[name], range: rangeOf(this.answer, name) },
      this.scenario.size ? this.prior.marginals[name] : null,
      this.scenario.get(name),
    ];
  }

  #paint() {
    for (const card of this.view.cards.values()) card.update(...this.#reading(card.name));
    this.view.cutArcs((name) => this.scenario.get(name)?.mode === "do");
    refill(this.parts.summary, scenarioSummary(this, this.parts.directions));
    fill(this.parts.movers, this.scenario.size > 0 && movers(this));
    this.#paintPanel();
  }

  #paintPanel() {
    this.#panel?.update(...this.#reading(this.view.selected));
    fill(this.parts.directions, openDirections(this));
    this.parts.hint.hidden = this.scenario.size > 0 || this.#panel != null;
    const query = this.scenario.query;
    if (this.view.centre != null) query.set("focus", this.view.centre);
    if (this.view.selected != null) query.set("node", this.view.selected);
    history.replaceState(null, "", query.size ? `?${query}` : location.pathname);
  }
}
