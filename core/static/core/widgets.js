// Everything that a form of the console may hold.

import "./codes.js";
import "./filter.js";
import "./picker.js";
import "./unsaved.js";
import "./values.js";
