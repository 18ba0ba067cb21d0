// Live cameras' pictures and states.

const problemList = el("div");
let isLive = false;

async function followLive() { return isLive; }
