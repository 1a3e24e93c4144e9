import { createApp } from "vue";
import Till from "./Till.vue";

const app = createApp(Till);
app.mount("#till");
