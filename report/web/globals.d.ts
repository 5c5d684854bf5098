// The libraries are loaded as plain scripts, so the modules see them as globals. uPlot declares its own.
declare const Idiomorph: typeof import("./lib/idiomorph").Idiomorph;
