// A subagent's command that waits for somebody to approve it. No hook tells of that: the call just takes longer.

/** @import {Plugin} from "./index.js" */

/** @param {Plugin} plugin */
export function watchApprovals({ api, shared, isOn }) {
  api.agent.events.registerAgentEventSubscription({
    id: "approvals",
    streams: ["lifecycle"],
    handle({ sessionKey, data: { phase, approvalId: id } }) {
      const pending = phase === "waiting-approval";
      if (!(pending || phase === "approval-resolved") || typeof id !== "string") return;
      if (isOn(sessionKey) && sessionKey.includes(":subagent:")) shared.sidecar.insist(sessionKey, { hook: { approval: { id, pending } } });
    },
  });
}
