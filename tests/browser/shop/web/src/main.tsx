import { createRoot } from "react-dom/client";
import { Cart } from "./Cart";

const item: string = "tea";
createRoot(document.getElementById("root")!).render(<Cart item={item} />);
