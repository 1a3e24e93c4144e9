<!-- <script>function ring() {}</script> -->
<script setup lang="ts">
import { onErrorCaptured, ref } from "vue";
import Drawer from "./Drawer.vue";
const sum = ref(0);
function ring() {
  const price: number = 4;
  sum.value += price;
}
function refund() {
  const receipt: any = null;
  return receipt.total;
}
function careful() {
  try {
    refund();
  } catch {
    console.log("no receipt");
  }
}
function shown(cents: number) {
  return cents.toFixed(2);
}
onErrorCaptured(() => console.log("seen"));
</script>

<template>
  <button id="ring" @click="ring">{{ shown(sum) }}</button>
  <button id="refund" @click="refund" />
  <button id="careful" @click="careful" />
  <Drawer />
</template>
