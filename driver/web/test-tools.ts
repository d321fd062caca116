// Node finds the packages of this npm project only from this folder, so tests/ takes them from here.
export { default as axe } from "axe-core";
export { build } from "esbuild";
export { default as puppeteer } from "puppeteer-core";
export type { Browser, ElementHandle, Frame, KeyInput, Page, Viewport } from "puppeteer-core";
