import { playStories } from "./stories.mjs";

playStories("qwen");
