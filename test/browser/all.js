// Runs every test file in this one process, so that the browser starts only once.
import "./address.test.js";
import "./keyboard.test.js";
import "./marks.test.js";
import "./missing.test.js";
import "./panel.test.js";
import "./search.test.js";
import "./selection.test.js";
import "./slices.test.js";
import "./view.test.js";
