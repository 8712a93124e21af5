import { playStories } from "../stories.mjs";

playStories("gemini");
