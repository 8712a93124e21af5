import { playStories } from "./stories.mjs";

playStories("claude");
