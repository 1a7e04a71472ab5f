// Signing in and registering. A link's token comes after "#", so that it never reaches a log.

import { api } from "../lib/api.js";
import { $, fill } from "../lib/dom.js";
import { notice, onSubmit } from "../lib/ui.js";

const form = $("form");
const registering = location.pathname === "/register";
const next = new URLSearchParams(location.search).get("next");

const post = (path, json) => api.post(path, { json, anonymous: true });
const refuse = (error) => fill($(".errors"), notice(error.message, "error"));

/** A redirect from the `next` page brings that page's own "#" along, which is no token. */
const token = () => (next && !location.hash.startsWith("#wb_") ? "" : location.hash.slice(1));

function enter() {
  const page = URL.parse((next ?? "/") + (token() ? "" : location.hash), location.origin);
  location.replace(page?.origin === location.origin ? page.href : "/");
}

async function useLink() {
  const link = token();
  if (!link) return;
  history.replaceState(null, "", location.pathname + location.search);
  await post("/session", { link }).then(enter, refuse);
}

async function checkInvitation() {
  fill($(".errors"));
  const refusal = await post("/invitations/check", { invitation: token() }).catch((error) => error);
  for (const part of form.querySelectorAll("label, .primary")) part.hidden = refusal?.status === 403;
  if (refusal) refuse(refusal);
}

onSubmit(form, async (values) => {
  await (registering ? post("/users", { ...values, invitation: token() }) : post("/session", values));
  enter();
});

const arrive = registering ? checkInvitation : useLink;
addEventListener("hashchange", arrive);
arrive();
