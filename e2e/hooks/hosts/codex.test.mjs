import { playStories } from "../stories.mjs";

playStories("codex");
