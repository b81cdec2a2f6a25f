// Installs and builds whatever is missing or stale.
import { setUp } from "./set-up/checkout.js";

setUp();
