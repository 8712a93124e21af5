import { stageOn } from "../runtime-stage.mjs";
import scenarios from "../scenarios/runtimes.mjs";

scenarios(stageOn("codex"));
