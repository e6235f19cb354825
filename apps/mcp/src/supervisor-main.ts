import "@tasks/runtime/supervisor-main";
