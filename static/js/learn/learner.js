// The Learn panel: options and knowledge become one request, which is checked at every change.

import { api } from "../lib/api.js";
import { $, fill, h, pageData } from "../lib/dom.js";
import { notice, onSubmit } from "../lib/ui.js";
import { Editor } from "./editor.js";
import { Weights } from "./weights.js";

const at = (options, path) => path.split(".").reduce((part, key) => part?.[key], options);

const DRAFT = `draft ${location.pathname}${location.search}`;

/** What was being asked on this page before, so that a reload or a failed run loses nothing. */
export const draft = () => JSON.parse(sessionStorage.getItem(DRAFT));

export class Learner {
  form = $("#learn");
  #controls = [...this.form.querySelectorAll("#options [name]:not([name=preset])")];
  #presets = pageData().presets;
  #checking = null;

  /** `columns()` gives the columns to learn from, which are a subset of the data set's if `partial()`. */
  constructor({ dataset, knowledge, options, columns, partial }) {
    Object.assign(this, { dataset, knowledge, columns, partial });
    this.weights = new Weights(dataset, options.weights, () => {
      if (!this.editor.stage.hidden) this.editor.draw();
      this.check();
    });
    const nodes = () => columns().filter(({ name }) => name !== this.weights.name);
    this.editor = new Editor(knowledge, nodes, () => this.check());
    $("#panel").append(this.editor.inspector, this.editor.list);
    this.editor.listRules();
    this.#show(options.preset ?? "best", options);
    this.form.addEventListener("change", ({ target }) => {
      if (target.name === "preset") this.#show(target.value, {});
      if (target.name === "outcome") {
        knowledge.outcome = target.value;
        this.editor.draw();
      }
      this.check();
    });
    // A field that the browser finds invalid cannot be shown to the user while it is folded away.
    this.form.addEventListener(
      "invalid",
      () => this.form.querySelectorAll("details:has(:invalid)").forEach((fold) => (fold.open = true)),
      true,
    );
    $("#reset").onclick = () => {
      sessionStorage.setItem(DRAFT, "{}");
      location.reload();
    };
    onSubmit(this.form, async () => {
      const network = await api.post("/networks", { title: "Learn", json: this.request() });
      location.assign(`/networks/${network.id}`);
    });
  }

  #show(preset, options) {
    this.form.elements.preset.value = preset;
    for (const control of this.#controls) {
      const value = at(options, control.name) ?? at(this.#presets[preset], control.name);
      if (control.type === "checkbox") control.checked = value;
      else control.value = value ?? "";
    }
  }

  /** An outcome that is no longer learned stays listed, so that the check can name the conflict. */
  #listOutcomes() {
    const outcome = this.knowledge.outcome ?? "";
    const names = new Set(["", ...this.editor.columns().map(({ name }) => name), outcome]);
    const option = (value) => h("option", { value, selected: value === outcome }, value || "None");
    fill(this.form.elements.outcome, [...names].map(option));
  }

  /** Only what differs from the preset is sent, so that the curl call stays short. */
  request(use) {
    const { preset, name } = this.form.elements;
    const request = {
      dataset: this.dataset.id,
      ...(name.value.trim() && { name: name.value }),
      ...(this.weights.name && { weights: this.weights.name }),
      ...(preset.value !== "best" && { preset: preset.value }),
    };
    if (this.partial()) request.columns = this.columns().map((column) => column.name);
    Object.assign(request, this.knowledge.options(this.editor.names, use));
    for (const control of this.#controls) {
      const value =
        { checkbox: control.checked, number: control.valueAsNumber }[control.type] ?? control.value;
      if (Number.isNaN(value) || value === at(this.#presets[preset.value], control.name)) continue;
      const [first, second] = control.name.split(".");
      if (second) request[first] = { ...request[first], [second]: value };
      else request[first] ??= value;
    }
    return request;
  }

  async check() {
    this.weights.show();
    this.#listOutcomes();
    const { dataset, name, ...options } = this.request("none");
    sessionStorage.setItem(DRAFT, JSON.stringify(options));
    const changes =
      this.#controls.filter((control) => at(options, control.name) != null).length + ("preset" in options);
    $("#changes").textContent = changes ? `${changes} changed` : "";
    $("#reset").hidden = !Object.keys(options).length;
    this.#checking?.abort();
    const { signal } = (this.#checking = new AbortController());
    const verdict = await api
      .post("/networks/check", { json: this.request(), signal })
      .catch((error) => ({ detail: error.message }));
    if (!signal.aborted) fill($(".errors", this.form), !verdict.ok && notice(verdict.detail, "error"));
  }
}

export const usable = (dataset) => dataset.columns.filter((column) => column.kind !== "ignored");
