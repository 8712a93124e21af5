import { playStories } from "../stories.mjs";

playStories("opencode");
