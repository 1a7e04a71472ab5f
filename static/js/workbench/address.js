// What the user has chosen on the Explore page. It is kept in the page's address, and nowhere else.

import { pageData } from "../lib/dom.js";
import { Scenario } from "./scenario.js";

const LAST = `address ${pageData().id}`;
const VIEW = ["mode", "node", "focus", "cards", "hide"];
const query = () => new URLSearchParams(location.search);

function write(method, changes) {
  const changed = query();
  for (const [name, value] of Object.entries(changes))
    if (value == null) changed.delete(name);
    else changed.set(name, value);
  history[method](null, "", changed.size ? `?${changed}` : location.pathname);
  sessionStorage.setItem(LAST, location.search);
}

export const address = {
  /** A choice of `VIEW`, or null if it was not made. */
  get: (name) => query().get(name),

  /** Null removes a choice. Back does not stop at these. */
  set: (choices) => write("replaceState", choices),

  /** Throws if the address is damaged. */
  get scenario() {
    return Scenario.parse(query());
  },

  /** Go on to another scenario, which Back undoes. */
  push: (scenario) => write("pushState", scenario.query),

  /** After Back or Forward, which change the scenario alone, write the latest choices of view again. */
  keepView() {
    const last = new URLSearchParams(this.last);
    this.set(Object.fromEntries(VIEW.map((name) => [name, last.get(name)])));
  },

  /** The query that this network was last explored with, for the way back from its other pages. */
  get last() {
    return sessionStorage.getItem(LAST) ?? "";
  },
};
