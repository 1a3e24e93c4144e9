<script setup>
function open() {
  throw new Error("jammed");
}
</script>

<template><button id="open" @click="open" /></template>
