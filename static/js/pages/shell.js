// Runs on every page.

import { api } from "../lib/api.js";
import { offerControls, reveal } from "../lib/controls.js";
import { showCalls } from "../lib/curl.js";
import { $, h, leave } from "../lib/dom.js";
import { action, dialog } from "../lib/ui.js";

// The tab's drafts and calls outlast a sign-in that expires, but pass to nobody else.
const { user } = document.body.dataset;
if (user && (sessionStorage.getItem("user") ?? user) !== user) sessionStorage.clear();
if (user) sessionStorage.setItem("user", user);

showCalls();

for (const copy of document.querySelectorAll("template[data-controls-at]")) {
  const open = (name) => location.assign(`${copy.dataset.controlsAt}#option=${name}`);
  offerControls(() => ({ fields: copy.content, open }));
}

// A link from another page names a control, which may be hidden until this page has loaded.
const option = new URLSearchParams(location.hash.slice(1)).get("option");
const form = option && document.getElementsByName(option)[0]?.form;
if (form) {
  new ResizeObserver((_, observer) => {
    if (!form.offsetWidth) return;
    observer.disconnect();
    requestAnimationFrame(() => reveal(option, form));
  }).observe(form);
}

/** A call that comes to nothing if the sign-in has already expired. */
const ifSignedIn = (verb, path) =>
  verb(path, { anonymous: true }).catch((error) => (error.status === 401 ? null : Promise.reject(error)));

async function signOut() {
  await ifSignedIn(api.delete, "/session");
  sessionStorage.clear();
  await leave("/signin");
}

$("#sign-out")?.addEventListener(
  "click",
  action(async () => {
    const account = await ifSignedIn(api.get, "/account");
    if (!account || account.has_password) return signOut();
    dialog({
      title: "You have no password",
      body: [
        h(
          "p.muted",
          "To sign in again you will need a new link, which ",
          h("code", "webbamt user link"),
          " prints on the server.",
        ),
        h("p", h("a", { href: "/account" }, "Set a password first")),
      ],
      confirm: "Sign out anyway",
      danger: true,
      submit: signOut,
    });
  }),
);

// A page that comes back from the browser's cache would show records as they were.
addEventListener("pageshow", (event) => event.persisted && location.reload());
