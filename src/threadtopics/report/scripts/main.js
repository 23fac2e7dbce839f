import { startByGroup } from "./by_group.js";
import { startConversations } from "./conversations.js";
import { startDuplicates } from "./duplicates.js";
import { startMap } from "./map.js";
import { startOverTime } from "./over_time.js";
import { startPanel } from "./panel.js";
import { startReplies } from "./replies.js";
import { run } from "./run.js";
import { startSearch } from "./search.js";
import { startTooltip } from "./tooltip.js";
import { startTopicList } from "./topic_list.js";
import { startTray } from "./tray.js";
import { startTree } from "./tree.js";
import { startWeight } from "./weight.js";

document.documentElement.classList.add("has-scripts");
startWeight();
startTopicList();
startSearch();
if (run.likeness) {
  startDuplicates();
  startMap();
  startTree();
}
startConversations();
startOverTime();
startByGroup();
startReplies();
startTooltip();
startTray();
startPanel();
