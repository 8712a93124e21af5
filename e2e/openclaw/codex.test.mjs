// One plan on the gateway's Codex runtime. `hosts/` has the rest.
import { stageOn } from "./runtime-stage.mjs";
import { diamond } from "./scenarios/runtimes.mjs";

diamond(stageOn("codex"));
